/* Joins what several emulations found of the data that a suspect waits for. */
#pragma once

#include "analysis/causes/suspects.h"

/* Of the structure that costs it most. Leaves the layout empty when there is none. */
void suspect_layout(const struct store *store, const struct suspect *suspect,
                    struct layout *layout);
/* The costliest array that it walks against its order, or NULL. */
const struct data_layout *suspect_array(const struct store *store, const struct suspect *suspect);
/* "id and ts", or NULL when no field has that use. The caller frees it. */
char *layout_list_fields(const struct layout *layout, enum field_use use);
