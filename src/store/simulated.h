/* The metrics of a run under the cache and branch simulator. Each instruction that ran is one
 * access to the instruction cache. */
#pragma once

#include "store/tables/code/jump.h"

enum simulated {
    SIMULATED_INSTRUCTIONS,
    SIMULATED_L1I_MISSES,
    SIMULATED_DATA_ACCESSES,
    SIMULATED_L1D_MISSES,
    SIMULATED_LL_MISSES,
    SIMULATED_BRANCHES,
    SIMULATED_BRANCH_MISSES,
    SIMULATED_COUNT,
};

/* A run's property whose text gives the caches that were simulated. */
#define PROPERTY_SIMULATED_CACHES "simulated-caches"

static inline const char *simulated_metric(enum simulated which)
{
    static const char *const names[SIMULATED_COUNT] = {
        METRIC_INSTRUCTIONS_RUN,   "simulated-l1i-misses", "simulated-data-accesses",
        "simulated-l1d-misses",    "simulated-ll-misses",  "simulated-branches",
        "simulated-branch-misses",
    };
    return names[which];
}
