/* Call counts and inclusive costs from a profile's edges, which are its counted pairs of a caller
 * and a callee. Of a query's options, only those that select runs apply to edges. */
#pragma once

#include "query/sums/tree.h"

/* How often each function was called, by id; NAN where that is not known. NULL when the profile
 * counts no calls. The caller frees it. */
double *query_call_counts(const struct query *query);

/* Gives a tree keyed by function a group for each of those counts, which may be NULL. */
void call_tree_add_called(struct call_tree *tree, const struct query *query, const double *calls);

/* Where a metric's stacks have no callers and its edges carry the callees' cost, as in callgrind's
 * files, adds that cost to the totals of a tree keyed by function. Around a cycle of calls edges
 * count a cost many times, so those functions' totals become NAN. */
void call_tree_add_edge_costs(struct call_tree *tree, const struct query *query,
                              const struct query_metric *metric);
