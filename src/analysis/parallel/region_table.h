/* OpenMP regions as rows, for their view and for the summary. */
#pragma once

#include "analysis/parallel/regions.h"
#include "table/result.h"

void region_table_columns(struct result *result);
void region_table_row(struct result *result, const struct store *store,
                      const struct parallel_region *region);
