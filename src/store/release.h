/* Lets a long recording give back the memory of rows that are saved and no longer needed. Ids stay
 * as they are, so new rows may still refer to a released one; it only reads as zeros here. */
#pragma once

#include "store/schema.h"

struct row_ids VECTOR(row_id);

/* Adds what the rows of every other table of `store` refer to in that one. */
void store_list_references(const struct store *store, const struct schema *schema,
                           struct row_ids *ids);

/* Keeps the rows in `kept`, those that they refer to in the same table, and their neighbours in
 * memory. Interning no longer finds any present row, so an equal one gets a new id. */
void store_release(struct store *store, const struct schema *schema, const struct row_ids *kept);
