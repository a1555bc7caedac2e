/* Functions ranked by their share of the elapsed time, as analysis/threads/timeline.h divides it.
 */
#pragma once

#include "analysis/threads/timeline.h"
#include "query/query.h"
#include "table/result.h"

void elapsed_table(const struct query *query, const struct timeline *timeline,
                   struct result *result);
