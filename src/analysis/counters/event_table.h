/* The events that a recording sampled beside the clock, and the ratios between them. */
#pragma once

#include "query/query.h"
#include "table/result.h"

/* One row for each, or with `only_asked_for` for those that -e named. The ratios go in a note. */
void event_table(struct result *result, const struct query *query, bool only_asked_for);
