/* When an event loop was seen to block in its wait, and the stretches in between. */
#pragma once

#include "analysis/waits/idleness.h"
#include "store/tables/waits/span.h"

struct loop_interval {
    uint64_t start_ns, end_ns;
    bool is_cut; /* the recording began or ended in it */
};

struct intervals VECTOR(struct loop_interval);

/* The middle of a wait, which lies within its turn even where its ends are not exact. */
uint64_t sample_moment(const struct store *store, const struct sample *sample);

/* Each list is in time order. */
struct loop_returns {
    struct intervals stretches;
    /* Those in the stretches: CPU samples, and waits for anything but events and a core. */
    struct VECTOR(const struct sample *) samples;
    struct VECTOR(const struct span *) spans;
    struct intervals at_home, elsewhere, stopped; /* its waits */
    double life_ns;                               /* from its first wait to its last */
    /* Turns so brief that the spans show them only as a part of the waits around them. */
    size_t brief_turns;
    bool is_exact; /* the source saw every switch; otherwise waits are shared out by samples */
};

/* Fills those of `returns`, which is by thread, that are not NULL. */
void returns_find(const struct idleness *idleness, struct loop_returns **returns);
void returns_free(struct loop_returns *returns);

/* How much of an interval the thread did not run. */
struct time_off {
    double kept_off_ns; /* waiting for a core, or stopped */
    double unseen_ns;   /* blocked, in no wait that was sampled */
};

struct time_off returns_time_off(const struct loop_returns *returns, uint64_t start_ns,
                                 uint64_t length_ns);
