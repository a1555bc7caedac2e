/* The rows of the large tables, as their differences from what the rows before them predict. */
#pragma once

#include "store/schema.h"

/* `residues` is a copy of the table's rows from 1 on. Other tables' are left as they are. */
void rows_subtract_prediction(const struct store *store, const struct schema *schema,
                              uint64_t time_step_ns, void *residues);

/* Undoes that in the store's own rows. The tables that they refer to must be whole. */
void rows_add_prediction(struct store *store, const struct schema *schema, uint64_t time_step_ns);
