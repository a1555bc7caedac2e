/* What a wait's kind, stack and descriptor say about who can have ended it, before any timing. */
#pragma once

#include "analysis/critical/graph.h"
#include "analysis/critical/peers.h"

/* The numbers are odds. A thread that merely ran when the wait ended scores its own. */
struct wait_class {
    enum edge_kind kind; /* none: no thread can have ended it */
    double outside;      /* that nothing in the recording did */
    double own_process, child, stranger;
    double child_end;              /* that the end of a child did, as by SIGCHLD */
    const struct peer_list *peers; /* each has odds of 1; NULL without any */
    uint32_t object;
};

struct wait_classes {
    const struct graph *graph;
    struct peers peers;
    struct map classes, peer_lists; /* of pointers */
    struct map objects;
};

void wait_classes_open(struct wait_classes *classes, const struct graph *graph);
void wait_classes_free(struct wait_classes *classes);

/* It lasts as long as `classes`. */
const struct wait_class *wait_class_of(struct wait_classes *classes, const struct graph_wait *wait);
bool wait_class_has_peer(const struct wait_class *class, process_id process);
/* That `waker` ended a wait of `waiter`. */
double wait_class_odds(const struct wait_class *class, const struct store *store, thread_id waiter,
                       thread_id waker);
/* Whether some thread must have ended it. */
static inline bool wait_class_depends(const struct wait_class *class)
{
    return class->kind && class->outside < 0.1;
}
