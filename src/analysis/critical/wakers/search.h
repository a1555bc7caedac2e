/* What the files that find the graph's edges share. */
#pragma once

#include "analysis/critical/building.h"
#include "analysis/critical/wakers/activity.h"
#include "analysis/critical/wakers/wait_class.h"
#include "store/tables/waits/wakeup.h"

/* A second answer that scores this part of the best puts that in doubt. */
#define RIVAL 0.6

struct waker_state {
    bool is_born;      /* its creator is settled up to its birth */
    size_t settled;    /* so many of its waits have their edges */
    bool is_settling;  /* the next is being given one */
    size_t long_waits; /* how many it has */
    bool is_monitor;   /* of a runtime: it wakes all the time, and does none of the work */
    struct VECTOR(const struct wakeup *) wakeups;
};

/* Of the long waits of one thread at one stack: those at whose end some other thread ran, or with
 * thread 0 all of them. */
struct wake_tally {
    double waits, log_evidence;
};

struct waker_search {
    struct graph *graph;
    struct thread_activity activity;
    struct wait_classes classes;
    struct waker_state *states; /* by thread */
    struct VECTOR(struct wake_tally) tallies;
    struct map tally_index; /* each plus one */
    struct map lock_users;  /* object and thread */
    unsigned nesting;
};

/* A wait that is looking for its waker. */
struct waking {
    const struct graph_wait *wait;
    const struct wait_class *class;
    uint64_t tolerance_ns;
    uint64_t latest_ns; /* at which it may really have ended */
    thread_id named;
};

struct scored_edge {
    struct graph_edge edge;
    double score;
    bool runs_anyway; /* nothing in the waker's timing speaks for it */
    bool woke_itself; /* a sleep or the like of the waker ended then, as at most such waits */
};

static inline bool burst_is_last_in_row(const struct graph_thread *thread,
                                        const struct graph_burst *burst)
{
    return burst == vector_last(&thread->bursts) || burst[1].start_ns != burst->end_ns;
}

struct waking waking_of(struct waker_search *search, const struct graph_wait *wait);
/* The threads that are worth a score. */
void waking_gather(const struct waker_search *search, const struct waking *waking,
                   struct waker_candidates *candidates);
/* The other thread's burst that is nearest to the wait's end, or NULL. */
const struct graph_burst *waking_nearest_burst(const struct graph *graph,
                                               const struct waking *waking, thread_id other);
/* Every long wait must be tallied before any is scored. */
void waking_tally(struct waker_search *search, const struct graph_wait *wait);
struct scored_edge waking_score_long(struct waker_search *search, const struct waking *waking,
                                     thread_id other);
struct scored_edge waking_score_brief(struct waker_search *search, const struct waking *waking,
                                      thread_id other);
/* Not if both threads do the same work, as it then matters little which it was. */
bool edge_has_rival(const struct graph *graph, const struct scored_edge *best,
                    const struct scored_edge *second);

/* Gives edges to the sleeps of a thread that only looks, between them, whether another is done. */
void find_polling(struct waker_search *search, thread_id id);
