/* The turns of event loops: the stretches between one wait of a loop for events and its next.
 *
 * A loop that blocks shows where each turn ends. One that always finds events ready does not, so
 * there a long turn shows only as a gap in the samples of what every turn does. */
#pragma once

#include "analysis/waits/idleness.h"

struct turn {
    thread_id thread;
    uint64_t start_ns, length_ns;
    double kept_off_ns; /* waiting for a core, or stopped */
    size_t first, end;  /* its samples, in those of its loop */
    bool is_cut;        /* the recording began or ended in it */
    bool may_be_many;   /* nothing tells it from usual turns that follow without a pause */
};

struct event_loop {
    thread_id thread;
    const struct wait_site *home;
    /* In time order: its CPU samples, and its waits within turns. */
    struct VECTOR(const struct sample *) samples;
    bool *is_usual;                   /* by those: it lies in no long turn */
    struct VECTOR(struct turn) turns; /* of a millisecond or more, in time order */
    double usual_ns;                  /* the median length; 0 if there are too few turns */
    double life_ns;                   /* from its first wait to its last */
};

struct event_loops {
    const struct idleness *idleness;
    struct VECTOR(struct event_loop) list;
};

/* Of the threads that the query keeps. */
void event_loops_find(struct event_loops *loops, const struct query *query);
void event_loops_free(struct event_loops *loops);

/* Whether a turn of that length stands far above the usual one. */
bool loop_finds_long(const struct event_loop *loop, double length_ns);
