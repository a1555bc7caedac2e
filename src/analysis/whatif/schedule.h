/* A run's graph in the form that can be replayed: each thread is a list of segments, which say how
 * much it has to do, and precedences say which segments must begin before which.
 *
 * A recording shows only the waits that happened. An edit brings out others: at a join that never
 * blocked, or at a queue that never filled. Those are inferred, and since an inference may be
 * wrong, a run is replayed under three sets of assumptions. */
#pragma once

#include "analysis/critical/graph.h"
#include "analysis/whatif/goroutines.h"
#include "base/search.h"
#include "query/query.h"

#include <math.h>

enum assumptions {
    ASSUME_LIKELY,
    ASSUME_LOOSE, /* threads are as free of each other as the recording allows */
    ASSUME_TIGHT, /* they keep the recorded order, and queues are short */
    ASSUMPTION_COUNT,
};

/* Sets of those. */
enum {
    IF_LIKELY = 1 << ASSUME_LIKELY,
    IF_LOOSE = 1 << ASSUME_LOOSE,
    IF_TIGHT = 1 << ASSUME_TIGHT,
    ALWAYS = IF_LIKELY | IF_LOOSE | IF_TIGHT,
};

/* Time that a thread spent under one stack: a cpu sample, or a wait. */
struct stack_time {
    uint64_t time_ns;
    float length_ns;
    stack_id stack;
    uint32_t segment;
    bool is_selected; /* by the query, so an edit applies to it */
    bool is_movable;  /* other threads of its pool do the same work */
    bool has_slack;   /* its partner worked from then until it waited for that */
    bool is_for_lock; /* a wait for one of the graph's locks */
};

struct stack_times VECTOR(struct stack_time);

/* The index of the first that belongs to this segment or a later one. */
static inline size_t stack_times_from(const struct stack_times *times, uint32_t segment)
{
    return (size_t)PARTITION_POINT(i, times->count, times->items[i].segment < segment);
}

/* Its times add up to about its length, but for a long wait for another thread, which has none. */
struct segment {
    uint64_t start_ns, end_ns;
    const struct graph_wait *wait; /* if it is one long wait */
    thread_id thread;
    float running_ns;
    float runnable_ns;   /* only while the program's own threads left a core to be had */
    float outside_ns;    /* waiting for a timer, the disk or the network */
    float unknown_ns;    /* the part of that for which another thread may yet be to blame */
    float lock_ns;       /* waiting for one of the graph's locks */
    float brief_ns;      /* in brief waits for other threads, most of all for that of `partner` */
    uint32_t partner;    /* a segment at the same time, or 0 */
    bool is_interleaved; /* it alternates with other threads faster than it is sampled */
    bool spins;          /* in those brief waits */
    bool takes_turns;    /* the partner waits for this thread too */
    bool is_pooled;      /* its thread shares the work of a pool */
    bool shows_slack;    /* its samples tell which of its work has slack */
    uint8_t polls;       /* the assumptions under which it sleeps only to look again */
    uint8_t lock;        /* that it holds for the next two times; counted from 1 */
    float held_running_ns, held_outside_ns;
    float working;                     /* how many of the job's threads had work meanwhile */
    uint32_t first_sample, end_sample; /* those that tell what it ran */
    uint32_t first_precedence;
};

/* Segment `then` begins no sooner than `lag_ns` after segment `first` has. Where `first` is 0, it
 * begins when its thread has `children` child processes that have ended. */
struct precedence {
    uint32_t then, first, children;
    float lag_ns;
    uint8_t holds; /* under these assumptions */
};

/* A thread's segments. The last one is empty: to begin it is to end. */
struct strand {
    uint32_t first, last;
    uint32_t first_sample, end_sample, first_wait, end_wait;
    bool has_long_phases; /* it keeps to one activity for several samples at a time */
};

/* Threads that draw work from one list, from when each got busy until the list was empty. */
struct pool_member {
    uint32_t first, end; /* segments */
    float late_ns;       /* by which one long task kept it after the others had ended */
    bool is_last;        /* of its pool */
    uint8_t shares;      /* the assumptions under which work moves to it and from it */
};

struct schedule_job {
    struct VECTOR(thread_id) threads;
    double cores;
    double replayed_ns[ASSUMPTION_COUNT]; /* without an edit; 0 until it is needed */
};

struct schedule {
    const struct graph *graph;
    const struct store *store;
    uint64_t grain_ns; /* no segment of work is longer, and waits under half of it count as brief */
    uint32_t stride;   /* each of `samples` stands for about so many of the recording's */
    struct VECTOR(struct segment) segments;         /* by thread, then time; the first is unused */
    struct VECTOR(struct precedence) precedences;   /* by `then` */
    struct stack_times samples, waits;              /* by thread, then time */
    struct VECTOR(struct pool_member) pool_members; /* pool by pool */
    struct goroutines goroutines;
    struct strand *strands;    /* by thread; zeroed if it is not replayed */
    struct schedule_job *jobs; /* as in the graph */
    thread_id *busiest;        /* by process */
    uint64_t *activities;      /* by stack: equal where they differ only in lines or library code */
    /* By lock: the part of its users' other running in which it stood free though it had waiters.
     */
    double hand_over[MOST_GRAPH_LOCKS + 1];
    struct map brief_waiting; /* for other threads, in nanoseconds, by thread and grain */
    double elapsed_ns, running_ns, runnable_ns; /* of all the jobs that the query keeps */
};

/* The graph must outlive it. */
void schedule_build(struct schedule *schedule, const struct graph *graph,
                    const struct query *query);
void schedule_free(struct schedule *schedule);

/* The thread's segment that a moment lies in, or its first or last. */
uint32_t segment_at(const struct schedule *schedule, thread_id thread, uint64_t time_ns);
/* The one that begins nearest to a moment of the thread's work. */
uint32_t segment_from(const struct schedule *schedule, thread_id thread, uint64_t time_ns);

/* The wait's waker. But if that is in doubt and hardly ever runs, as a runtime's timer thread, the
 * busiest thread of its process, provided that was at work. */
thread_id likely_waker(const struct schedule *schedule, const struct graph_wait *wait);

static inline bool segment_awaits_thread(const struct segment *segment)
{
    return segment->wait && segment->wait->edge.waker && segment->lock_ns == 0;
}

static inline double left_of(double all, double cut)
{
    return all > cut ? all - cut : 0;
}
