/* What sets the pace of a run, for its hotspots: their time on the critical path, and a schedule to
 * replay with their cures made. */
#pragma once

#include "analysis/threads/timeline.h"
#include "analysis/whatif/schedule.h"

struct pace {
    const struct query *query;
    const struct timeline *timeline;
    struct schedule schedule; /* its `elapsed_ns` is 0 if the profile has no graph */
    /* Otherwise, as for a part of the run, each moment is divided among the threads at work. */
    bool follows_path;
    /* Of the waiting for a core, the part that the program's own threads caused. */
    double own_crowding;
    double *pool_shares;     /* by segment: the part of its pool's work that is on the path, or 0 */
    uint32_t *last_segments; /* by thread, with `pool_shares`: that of its last sample */
};

void pace_open(struct pace *pace, const struct query *query, const struct timeline *timeline);
void pace_close(struct pace *pace);

/* The nanoseconds of elapsed time that a cpu sample accounts for. */
double pace_effect(const struct pace *pace, const struct sample *sample);

/* Whether the stack only waits, in MPI or OpenMP. */
static inline bool pace_spins(const struct pace *pace, stack_id stack)
{
    return pace->timeline->graph.spins && pace->timeline->graph.spins[stack];
}

/* A sentence on the process or thread that the others wait for, or NULL. The caller frees it. */
char *pace_describe(const struct pace *pace);
/* "rank 1", "cc1plus parser.cpp" or "thread 4711". The caller frees it. */
char *pace_name_thread(const struct store *store, thread_id thread, thread_id seen_from);
/* The call by which the program entered MPI or OpenMP, or that runtime's name. */
const char *spinning_call(const struct store *store, stack_id stack);
