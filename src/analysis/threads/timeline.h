/* How many threads ran at each moment, and from that each sample's share of the elapsed time.
 *
 * A moment is divided evenly among the threads that work in it; spinning in an OpenMP runtime is
 * not work. A moment in which none works is divided among the waits that may be its cause. So the
 * shares of all cpu and wait samples add up to about the elapsed time. */
#pragma once

#include "analysis/parallel/runtime_places.h"

/* Holds from `time_ns` until the next step of its run. */
struct timeline_step {
    uint64_t time_ns;
    run_id run;
    bool recorded;  /* false while paused, and after the run's end */
    double working; /* a mean where threads switched faster than the recording resolves */
    /* While no thread works, the waits share the elapsed time by a weight: how likely each is to be
     * the cause. This is what a wait of weight 1 gets of each nanosecond. */
    double stall_rate;
    double stall_sum; /* the integral of `stall_rate` from the run's start to this step */
};

struct timeline {
    const struct store *store;
    struct VECTOR(struct timeline_step) steps; /* by run, then time; empty without times */
    uint64_t grain_ns;    /* in a very long profile all steps are this long; otherwise 0 */
    size_t *first_of_run; /* with a grain: the index of each run's first step */
    struct runtime_place *openmp;
    uint8_t *futex_uses; /* by stack: a cache of whether it joins or locks */
    metric_id cpu, wait;
};

void timeline_build(struct timeline *timeline, const struct store *store);
void timeline_free(struct timeline *timeline);

/* In nanoseconds; 0 for other metrics. Without times, a cpu sample's share is its weight. */
double timeline_elapsed(const struct timeline *timeline, const struct sample *sample);

/* Whether a wait delays its own thread's work, as one for a lock, the disk or a core does. Other
 * waits may be for work to arrive. */
bool timeline_wait_delays(const struct timeline *timeline, const struct sample *sample);
