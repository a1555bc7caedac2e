/* Functions ranked by their share of the elapsed time, as query/sums/timeline.h divides it. */
#pragma once

#include "query/query.h"
#include "query/sums/timeline.h"
#include "table/result.h"

void elapsed_table(const struct query *query, const struct timeline *timeline,
                   struct result *result);
