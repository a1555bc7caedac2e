/* The metrics of --heap. Their samples are worked out for each query (query/overlay.h). */
#pragma once

#include "query/query.h"

#define METRIC_ALLOCATED "allocated"
#define METRIC_ALLOCATIONS "allocations"
#define METRIC_PEAK "peak"
#define METRIC_LIVE "live"
#define METRIC_LIVE_BLOCKS "live-blocks"
#define METRIC_RESIDENT "resident"

/* `name` may be NULL. */
bool is_heap_metric(const char *name);

struct query_metrics VECTOR(struct query_metric);
/* Appends those that can be asked of the profile, with their names, units and qualities. */
void heap_metrics(const struct store *store, struct query_metrics *metrics);

/* The last step of query_open(), for options whose metric is one of them. */
MUST_USE struct error *query_choose_heap_metric(struct query *query);
/* The same query, in which query_find_metric() finds all of them that were recorded. It may be
 * asked for once, lasts as long as `query`, and is not closed. */
struct query query_with_heap(const struct query *query);

/* The sample type that stands for a metric in pprof's heap profiles, or NULL. */
const char *heap_metric_pprof_type(const char *name);
