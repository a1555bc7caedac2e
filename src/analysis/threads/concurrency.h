/* How much of the elapsed time had how many threads at work. */
#pragma once

#include "analysis/threads/timeline.h"
#include "query/query.h"

struct concurrency {
    struct VECTOR(double) time_at; /* nanoseconds with 0, 1, 2... threads; empty without times */
    double elapsed_ns;
    double mean;         /* threads at work */
    double serial_share; /* of the elapsed time, with exactly one */
    uint32_t cores;      /* 0: not known */
};

/* Of the threads that the timeline counts, in the runs and times that the query keeps. Ranks are
 * side by side, and other runs one after another. */
void query_concurrency(const struct query *query, const struct timeline *timeline,
                       struct concurrency *concurrency);
void concurrency_free(struct concurrency *concurrency);
