/* Finds out what may be counted here by trying it on this process. */
#pragma once

#include "source/counters/counter.h"
#include "source/counters/events/pmu.h"

#include <sys/types.h>

/* perf_event_open: a descriptor that closes on exec, or -1 with errno set. */
int counter_open(const struct perf_event_attr *attributes, pid_t task, int cpu, int leader);

/* Leaves each counter with encodings that the kernel accepts, or marks it unavailable. Kernel
 * mode is left out where it must be, and a group that is too large is split. Events that are set
 * up for sampling get the highest precision that they can have. */
void counters_probe(const struct pmus *pmus, struct counters *counters);
