/* The walk back through the graph that finds the critical path. */
#pragma once

#include "analysis/critical/building.h"
#include "analysis/critical/path.h"

/* A thread that waits for less than this part of its time still sets its own pace. */
#define SLIGHT_WAITING 0.1

struct path_walk {
    const struct graph *graph;
    struct critical_path *path; /* latest first, until the end */
    double *lock_shares;        /* by thread: the part of its life in which it waits for locks */
    struct VECTOR(const struct graph_wait *) lock_waits;    /* by lock, then time */
    struct VECTOR(const struct graph_thread *) short_lives; /* of under a slice, by their start */
    thread_id thread;
    uint64_t time_ns;
};

void walk_open(struct path_walk *walk);
void walk_close(struct path_walk *walk);

void walk_add_step(struct path_walk *walk, struct path_step step);
/* Without a wait, it is time of the walk's thread that nothing is known of. */
void walk_add_wait(struct path_walk *walk, const struct graph_wait *wait, uint64_t start_ns,
                   uint64_t end_ns, uint64_t waited_ns);
void walk_move_to(struct path_walk *walk, struct graph_edge edge);
/* Goes back to `start_ns`, through time that threads share. Unless the walk `stays`, it may end in
 * another thread. */
void walk_share_interval(struct path_walk *walk, uint64_t start_ns, bool stays);
