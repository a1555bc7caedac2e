/* What the timeline draws on and between its lanes. `shown` is by thread. Of marks that fall in one
 * bin, only the longest is given. */
#pragma once

#include "table/page/plot.h"

/* A long wait is saved in pieces, which these join again. */
struct whole_waits VECTOR(struct sample);
/* Those that meet the bins and last at least so long, of the threads that `only` keeps, or of all.
 */
void whole_waits_find(const struct store *store, const struct query *only,
                      const struct time_bins *bins, uint64_t least_ns, struct whole_waits *waits);
json_t *wait_json(const struct store *store, const struct sample *wait);

/* Frames, tasks and OpenMP regions. */
MUST_USE struct error *lane_marks_add(const struct query *query, const struct time_bins *bins,
                                      const bool *shown, json_t *list);
/* For each name and process, the highest value in each bin that has a report. */
json_t *lane_counters_json(const struct query *query, const struct time_bins *bins);
