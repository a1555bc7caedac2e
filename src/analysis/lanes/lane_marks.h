/* The frames, tasks, regions and counters that the timeline draws. `shown` is by thread. Of marks
 * that fall in one bin, only the longest is given. */
#pragma once

#include "table/page/plot.h"

/* Frames, tasks and OpenMP regions. */
MUST_USE struct error *lane_marks_add(const struct query *query, const struct time_bins *bins,
                                      const bool *shown, json_t *list);
/* For each name and process, the highest value in each bin that has a report. */
json_t *lane_counters_json(const struct query *query, const struct time_bins *bins);
