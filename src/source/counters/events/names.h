/* Reads what follows -e, in perf's syntax:
 *
 *     cycles:u,{branches,branch-misses},cpu/event=0x3c,inv/k,r01c2,sched:sched_switch,
 *     page-faults/period=10/,MEM_LOAD_RETIRED.L3_MISS
 */
#pragma once

#include "source/counters/counter.h"
#include "source/counters/events/pmu.h"

enum {
    MOST_COUNTERS = 1024
};

/* Appends the events, which point into `pmus`; one that is there already is not added again. A
 * name that nothing knows is an error. One that only this machine lacks is marked unavailable. */
MUST_USE struct error *counters_parse(const struct pmus *pmus, const char *list,
                                      struct counters *counters);

/* Puts the two events of each well-known ratio into one group, unless they have groups. */
void counters_pair_ratios(struct counters *counters);
