/* --metric critical. It is worked out when it is asked for, and added to the store as samples, so
 * every view and export reads it as it does a metric that was recorded. */
#pragma once

#include "analysis/critical/path.h"
#include "query/query.h"

static inline bool options_want_critical(const struct query_options *options)
{
    return options && options->metric && !strcmp(options->metric, METRIC_CRITICAL);
}

/* As query_open(), which knows only the metrics that are stored. The profile must have been loaded
 * with its times, and no other query of it may be open unless that is of this metric. */
MUST_USE struct error *query_open_any(struct query *query, const struct profile *profile,
                                      const struct query_options *options);

/* The time on the path by stack, and the reasons to doubt it. A part has what it kept of these. */
MUST_USE struct error *critical_shares(const struct store *store, struct path_shares *shares,
                                       struct strings *doubts);

/* The stack for time on the path that no sample covers, which is added if it is not there. */
stack_id critical_unsampled_stack(struct store *store);

/* Says what the profile lacks, if the graph is empty. */
MUST_USE struct error *graph_check(const struct graph *graph);
/* Appends a sentence for each reason to doubt the path. */
void critical_path_doubts(const struct critical_path *path, const struct graph *graph,
                          struct strings *doubts);
