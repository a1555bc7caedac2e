/* The runs, threads, stacks and times that a query's options keep, worked out once. Only src/query
 * looks inside. */
#pragma once

#include "query/cache.h"
#include "query/select/ranges.h"

struct shared_result {
    void *value;
    void (*release)(void *value);
    struct shared_result *next;
};

struct selection {
    bool narrowed;
    bool by_thread; /* some thread is left out */
    bool *keeps_run, *keeps_thread;
    bool *keeps_stack, *hides_function; /* NULL without such options */

    bool by_time, by_marks;
    uint64_t from_ns, to_ns;
    struct map range_lists;                /* owns each struct time_ranges */
    const struct time_ranges **ranges_for; /* by thread: sorted, and none overlap */

    struct shared_result *results;
    struct query_overlay *overlay; /* NULL unless a metric was worked out for this query */
};

MUST_USE struct error *select_threads(const struct query *query, struct selection *selection);
MUST_USE struct error *select_frames(const struct query *query, struct selection *selection);
MUST_USE struct error *select_time(const struct query *query, struct selection *selection);
