/* Joins what several emulations found of the data that a hotspot waits for. */
#pragma once

#include "analysis/causes/hotspots.h"

/* Of the structure that costs it most. Leaves the layout empty when there is none. */
void hotspot_layout(const struct store *store, const struct hotspot *hotspot,
                    struct type_layout *layout);
/* The costliest array that it walks in another order than that in memory, or NULL. */
const struct data_layout *hotspot_array(const struct store *store, const struct hotspot *hotspot);
/* "id and ts", or NULL when no field has that use. The caller frees it. */
char *layout_list_fields(const struct type_layout *layout, enum field_use use);
