/* Runs a schedule forward in simulated time. Threads share the cores as cores.h says, take locks in
 * the order of their asking, and begin no segment before its precedences allow. */
#pragma once

#include "analysis/whatif/schedule.h"

/* What a segment takes, in the order in which it takes them. */
enum phase {
    PHASE_SLEEP,
    PHASE_RUN,
    PHASE_SLEEP_LOCKED,
    PHASE_RUN_LOCKED,
    PHASE_COUNT,
};

struct segment_work {
    double ns[PHASE_COUNT];
};

/* The job's elapsed time. `work` is by segment. Inferred precedences may form a cycle; one of each
 * is then removed from the schedule for good. */
double replay_job(struct schedule *schedule, size_t job, const struct segment_work *work,
                  enum assumptions assumptions);
