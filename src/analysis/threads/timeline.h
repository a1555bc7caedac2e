/* How many threads ran at each moment, and from that each sample's share of the elapsed time.
 *
 * A moment is divided evenly among the threads that work in it; spinning in an OpenMP runtime is
 * not work. A moment in which none works falls to the waits that are on the critical path. So the
 * shares of all cpu and wait samples add up to about the elapsed time. */
#pragma once

#include "analysis/critical/graph.h"
#include "analysis/parallel/runtime_places.h"
#include "query/query.h"

/* Holds from `time_ns` until the next step of its run. */
struct timeline_step {
    uint64_t time_ns;
    run_id run;
    bool recorded;  /* false while paused, and after the run's end */
    double working; /* a mean where threads switched faster than the recording resolves */
    /* While no thread works, the waits share the elapsed time by a weight: chiefly the part of each
     * that is on the critical path. This is what a wait of weight 1 gets of each nanosecond. */
    double stall_rate;
    double stall_sum; /* the integral of `stall_rate` from the run's start to this step */
};

struct timeline {
    const struct store *store;
    struct VECTOR(struct timeline_step) steps; /* by run, then time; empty without times */
    uint64_t grain_ns;    /* in a very long profile all steps are this long; otherwise 0 */
    size_t *first_of_run; /* with a grain: the index of each run's first step */
    struct runtime_place *openmp;
    struct runtime_place *mpi; /* only where threads at work are counted */
    uint8_t *futex_uses;       /* by stack: a cache of whether it takes a lock */
    struct timeline_thread *threads;
    struct graph graph;
    float *critical_parts; /* by sample; NULL if the profile has no graph */
    metric_id cpu, wait;
};

void timeline_build(struct timeline *timeline, const struct store *store);
/* For counting threads at work: only those that the query keeps, and not while they spin in MPI. */
void timeline_build_selected(struct timeline *timeline, const struct query *query);
void timeline_free(struct timeline *timeline);
/* One that is built on first use, and lasts as long as the query. A service's has no graph and no
 * critical path, which say nothing of it. */
const struct timeline *query_timeline(const struct query *query, bool is_service);

/* In nanoseconds; 0 for other metrics. Without times, a cpu sample's share is its weight. */
double timeline_elapsed(const struct timeline *timeline, const struct sample *sample);

/* The part of a cpu or wait sample of the store that is on the critical path. */
static inline double timeline_critical_part(const struct timeline *timeline,
                                            const struct sample *sample)
{
    const float *parts = timeline->critical_parts;
    return parts ? parts[sample - sample_at(timeline->store, 0)] : 0;
}

/* The same in nanoseconds. */
static inline double timeline_critical(const struct timeline *timeline, const struct sample *sample)
{
    return (double)sample->weight * timeline_critical_part(timeline, sample);
}

/* Whether a wait delays its own thread's work, as one for a lock, the disk or a core does. Other
 * waits may be for work to arrive. */
bool timeline_wait_delays(const struct timeline *timeline, const struct sample *sample);
