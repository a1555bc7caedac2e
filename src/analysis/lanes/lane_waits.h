/* The waits that the timeline names. */
#pragma once

#include "table/page/plot.h"

/* A long wait is saved in pieces, which these join again. */
struct whole_waits VECTOR(struct sample);
/* Those that meet the bins and last at least so long, of the threads that `only` keeps, or of all.
 */
void whole_waits_find(const struct store *store, const struct query *only,
                      const struct time_bins *bins, uint64_t least_ns, struct whole_waits *waits);
json_t *wait_json(const struct store *store, const struct sample *wait);
