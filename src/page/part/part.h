/* A part of a profile holds only what some options select: those samples, with their threads,
 * names, code and source. It is what `dwell view` puts in a page, and what --only reads.
 *
 * Sums over a part equal those over the whole under the same options. What judges a sample by the
 * rest of the run, as a verdict does, may differ, and the graph of waits cannot be built. Under
 * --hide alone every sample stays, and store_is_part() is false. */
#pragma once

#include "page/part/left_out.h"

/* Whether the query leaves anything out. */
bool part_is_selected(const struct query *query);

/* Returns a new store, and fills `left_out`. The query's own is changed, and is fit only to be
 * freed. */
struct store *part_copy(const struct query *query, struct left_out *left_out);
