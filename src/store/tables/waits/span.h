/* An interval of a thread's life. A long state has a span of its own; states too short to draw
 * share one, which keeps their sums. What is neither running nor runnable is blocked. */
#pragma once

#include "store/tables/thread.h"

struct span {
    uint64_t start_ns, length_ns;
    uint64_t running_ns, runnable_ns;
    thread_id thread;
};

TABLE(span, TABLE_STREAM, FIELD_TIME(start_ns), FIELD_NUMBER(length_ns), FIELD_NUMBER(running_ns),
      FIELD_NUMBER(runnable_ns), FIELD_NEAR_ROW(thread, thread));

/* What is left keeps the proportions of the states. */
static inline bool span_clip(const struct store *store, void *row, uint64_t early_ns)
{
    (void)store;
    struct span *span = row;
    if (span->length_ns <= early_ns)
        return false;
    double kept = (double)(span->length_ns - early_ns) / (double)span->length_ns;
    span->start_ns += early_ns;
    span->length_ns -= early_ns;
    span->running_ns = LESSER((uint64_t)((double)span->running_ns * kept), span->length_ns);
    span->runnable_ns =
        LESSER((uint64_t)((double)span->runnable_ns * kept), span->length_ns - span->running_ns);
    return true;
}

/* A window's spans make up the totals of its threads and of its run. */
static inline void span_rebase(struct store *window, void *row, uint64_t start_ns)
{
    (void)start_ns;
    const struct span *span = row;
    struct thread *thread = thread_edit(window, span->thread);
    thread->running_ns += span->running_ns;
    thread->runnable_ns += span->runnable_ns;
    thread->blocked_ns += span->length_ns - span->running_ns - span->runnable_ns;
    run_edit(window, process_at(window, thread->process)->run)->cpu_ns += span->running_ns;
}

TABLE_RULES(span, .clip = span_clip, .rebase = span_rebase, .summing = SUMMING_DROPS);
