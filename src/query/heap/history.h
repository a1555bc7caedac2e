/* The heap of each run over time, as far as a query selects it. */
#pragma once

#include "query/query.h"
#include "store/tables/memory/heap_change.h"

/* The changes of the processes that the query keeps any thread of, in time order, from the run's
 * start to the end of the selected time. Which threads and stacks count is left to the reader, so
 * that those filters take a part of one peak, and do not move it. */
struct heap_history {
    run_id run;
    const struct heap_change **changes;
    size_t count;
    uint64_t from_ns, to_ns; /* around all the selected times, and within the run */
    bool reaches_end;        /* of the run */
    uint64_t interval;       /* the longest mean distance between samples; 1: all is exact */
    /* The selected moment at which most was held, and how many changes lead there. */
    uint64_t peak_ns;
    size_t peak_count;
    double peak_bytes;
};

/* Of the runs that the query keeps, those whose heap was sampled. */
struct heap_histories VECTOR(struct heap_history);

/* They last as long as the query. */
const struct heap_histories *query_heap_histories(const struct query *query);
bool store_has_heap(const struct store *store);
/* Says why a profile that has none cannot give `what`. */
MUST_USE struct error *heap_not_sampled(const struct store *store, const char *what);

/* By its thread and its stack. */
bool query_keeps_change(const struct query *query, const struct heap_change *change);
/* The same, and it allocated within the selected time. */
bool query_keeps_allocation(const struct query *query, const struct heap_change *change);

/* The bytes, and the blocks, that this many sampled blocks of the change's size stand for. */
struct amount heap_bytes(const struct heap_change *change, int64_t sampled);
struct amount heap_blocks(const struct heap_change *change, int64_t sampled);

enum heap_moment {
    MOMENT_PEAK,
    /* The end of the selected time. At the end of the run, each process counts with what it held
     * when it ended. */
    MOMENT_END,
};

/* By how many sampled blocks the change at `index` adds to what is held at the moment. */
int64_t heap_held_by(const struct heap_history *history, size_t index, enum heap_moment moment);
