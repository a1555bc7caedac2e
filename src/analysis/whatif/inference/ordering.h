/* What the files that infer precedences share. */
#pragma once

#include "analysis/whatif/inference/inference.h"

struct thread_event {
    uint64_t time_ns;
    thread_id thread;
};

struct thread_events VECTOR(struct thread_event);

struct ordering {
    struct schedule *schedule;
    struct segment *segments;
    const struct graph_thread *threads;
    uint8_t *edge_holds;       /* by the segment of a wait: the assumptions that keep its edge */
    bool *is_joined;           /* by thread */
    struct thread_events ends; /* of all threads, in order */
    size_t samples_to_search;  /* what is left of a limit on the work of finding joins */
};

static inline void require(struct ordering *ordering, uint32_t then, uint32_t first, double lag_ns,
                           uint8_t holds)
{
    if (holds && first && ordering->segments[then].thread != ordering->segments[first].thread)
        vector_push(&ordering->schedule->precedences,
                    (struct precedence){then, first, 0, (float)lag_ns, holds});
}

static inline uint32_t end_of(const struct ordering *ordering, thread_id thread)
{
    return ordering->schedule->strands[thread].last;
}

static inline int compare_events(const void *left, const void *right)
{
    const struct thread_event *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->thread, b->thread);
}

/* These take a thread and the threads that it made, in order, and are called in this order. */
void add_job_slots(struct ordering *ordering, thread_id parent, const struct thread_events *births);
void add_unseen_joins(struct ordering *ordering, thread_id parent,
                      const struct thread_events *births);
