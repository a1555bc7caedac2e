#pragma once

#include "query/heap/metrics.h"

/* A metric decides which inlined copies of a function are listed. These reach them all, if the
 * query is from query_with_heap(). */
static inline void listing_metrics(const struct query *query, struct query_metrics *metrics)
{
    static const char *const names[] = {METRIC_WALL, METRIC_ALLOCATED, METRIC_LIVE};
    for (size_t i = 0; i < LENGTH(names); i++) {
        struct query_metric metric = query->metric;
        if (query_find_metric(query, names[i], &metric) || !i)
            vector_push(metrics, metric);
    }
}
