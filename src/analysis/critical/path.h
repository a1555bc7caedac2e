/* The critical path: from a job's end backwards, always to what the thread was waiting for. Its
 * steps add up to the elapsed time. */
#pragma once

#include "analysis/critical/graph.h"

enum work_sort {
    WORK_ANY,
    WORK_LOCKED,
    WORK_SERIAL, /* outside OpenMP's regions */
    WORK_PARALLEL,
};

static inline bool work_is_of_sort(const struct graph *graph, stack_id stack, enum work_sort sort)
{
    return !graph->spins[stack] &&
           (sort == WORK_LOCKED
                ? graph->lock_held[stack] != 0
                : sort == WORK_ANY || graph->in_region[stack] == (sort == WORK_PARALLEL));
}

/* Some of one thread's time. Where waits are brief, several steps share an interval. */
struct path_step {
    uint64_t start_ns, end_ns;
    uint64_t running_ns, runnable_ns, waited_ns; /* on the path */
    /* The wait that `waited_ns` is of, which no other thread's work explains. NULL for time before
     * the first thread was seen, or after the last. */
    const struct graph_wait *wait;
    /* This part of the thread's work of this sort in the interval is on the path. */
    double part;
    enum work_sort sort;
    thread_id thread;
    uint32_t stretch; /* its index */
};

/* The steps from one edge to the next. */
struct path_stretch {
    uint64_t start_ns, end_ns;
    thread_id thread; /* others may have steps in it too, for the time that it waits briefly */
    /* The edge from its end to the thread `next`. None at the job's end. */
    enum edge_kind kind;
    enum edge_evidence evidence;
    thread_id next;
};

struct critical_path {
    struct VECTOR(struct path_step) steps;        /* in order of time */
    struct VECTOR(struct path_stretch) stretches; /* the same */
    uint64_t elapsed_ns;
    uint64_t doubtful_ns; /* behind a doubtful edge, or in a wait whose waker was not found */
    uint64_t shared_ns;   /* in which brief waits were followed by their sums */
};

/* It points into the graph. */
void critical_path_find(struct critical_path *path, const struct graph *graph);
void critical_path_free(struct critical_path *path);

/* Some of the path's time, as a sample with the measure of CPU time or of a wait. The stack is 0
 * for time that no sample covers, and then the measure may be 0 too. */
struct path_share {
    struct sample sample;
    uint32_t stretch; /* its index */
};

struct path_shares VECTOR(struct path_share);

/* Divides the path's time among stacks. The weights add up to its elapsed time. */
void critical_path_share_out(const struct critical_path *path, const struct graph *graph,
                             struct path_shares *shares);
