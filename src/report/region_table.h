/* OpenMP regions as rows, for their view and for the summary. */
#pragma once

#include "query/regions.h"
#include "report/result.h"

void region_table_columns(struct result *result);
void region_table_row(struct result *result, const struct store *store,
                      const struct region *region);
