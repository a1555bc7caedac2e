/* Intervals of time to which a query is narrowed. */
#pragma once

#include "base/error.h"
#include "store/tables/thread.h"

struct time_range {
    process_id process;        /* 0: all processes */
    thread_id thread;          /* 0: all threads of the process */
    uint64_t start_ns, end_ns; /* the end is not included */
};

/* They may overlap, and be in any order. */
struct time_ranges VECTOR(struct time_range);

struct query;
struct query_options;

/* What --time keeps. An open end is UINT64_MAX. */
struct time_range query_window(const struct query *query);

/* Fills an empty list with the times of a run that the query keeps of any thread: in order, and
 * none touching another. */
void query_kept_ranges(const struct query *query, run_id run, struct time_ranges *ranges);

/* Appends the intervals that --frame, --task and --slowest stand for. It is called only when one of
 * them was given. */
MUST_USE struct error *marked_ranges(const struct store *store, const struct query_options *options,
                                     struct time_ranges *ranges);
