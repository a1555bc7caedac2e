/* Finds the threads that ran near a time, and those that the recording names by their tid. */
#pragma once

#include "analysis/critical/graph.h"
#include "base/map.h"

/* A burst by its start, or a process by its end. */
struct thread_moment {
    uint64_t time_ns;
    thread_id thread;
};

struct thread_moments VECTOR(struct thread_moment);

struct tid_use {
    uint64_t run_and_tid, start_ns;
    thread_id thread;
};

struct thread_activity {
    const struct graph *graph;
    struct thread_moments bursts;         /* of all threads, in order of time */
    struct thread_moments *bursts_of;     /* the same by process */
    struct thread_moments *child_ends_of; /* by process: the last thread of each of its children */
    thread_id *last_thread_of;            /* by process */
    struct VECTOR(struct tid_use) tids;
};

void activity_open(struct thread_activity *activity, const struct graph *graph);
void activity_free(struct thread_activity *activity);

enum {
    MOST_CANDIDATES = 48
};

struct waker_candidates {
    thread_id items[MOST_CANDIDATES];
    size_t count;
};

/* Passes over 0 and those that it has already. */
void candidates_add(struct waker_candidates *candidates, thread_id thread);
/* Adds some of the threads of the moments from `from_ns` to `to_ns`, the latest first, and that of
 * the one moment before them. */
void candidates_add_between(struct waker_candidates *candidates,
                            const struct thread_moments *moments, uint64_t from_ns, uint64_t to_ns);

/* The thread that had this tid at that time, in the run of `near`; or 0. */
thread_id activity_thread(const struct thread_activity *activity, thread_id near, uint32_t tid,
                          uint64_t time_ns);
