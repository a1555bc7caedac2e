/* Gives up events that make new threads too dear. The kernel copies every event of every covered
 * CPU into each new thread, and frees the copies at its end. */
#pragma once

#include "source/perf/events.h"

/* Zeroed, it is ready. All is counted since the window began. */
struct shedding {
    uint64_t window_began;
    uint64_t births;
    uint64_t burst_ns; /* the weight of the burst clock's samples */
    uint64_t clock_ns; /* the target's CPU time before the window, if that was read */
};

/* After each reading of the rings. Returns a sentence for the user if it has closed events. */
const char *shedding_review(struct shedding *shedding, struct perf_events *events, uint64_t now);
