/* Samples threads that live for only a few periods.
 *
 * An inherited clock starts with a full period, so it never ticks in a thread that ends sooner.
 * While many do, a second, fast clock runs in short bursts at random times. Its samples count for a
 * new thread until the ordinary clock has ticked a few times in it, and for no other. */
#pragma once

#include "base/random.h"
#include "process/procfs.h"
#include "source/perf/events.h"

struct bursts {
    struct perf_events *events;
    struct map young;    /* by tid */
    struct map spawners; /* tid to the descriptor of its perf_events_pin() */
    struct ids ended;    /* in this reading of the rings, whose samples are yet to come */

    double short_lives, ticks; /* lately */
    uint64_t aged_at;
    bool is_wanted;

    uint64_t start, end, next; /* of the latest burst, and when the next is due */
    size_t width;              /* how many events the next can afford to enable */
    uint64_t clock_ns, burst_clock_ns;
    double recent_ns, recent_burst_ns; /* the target's CPU time, and its part in bursts */
};

void bursts_free(struct bursts *bursts);

void bursts_note_sideband(struct bursts *bursts, struct event *event);
/* The weight of a sample of either clock. 0 when it is to be dropped. */
uint64_t bursts_weigh(struct bursts *bursts, uint32_t tid, uint64_t time, bool of_burst);
/* After each reading of the rings. */
void bursts_review(struct bursts *bursts, uint64_t now);

/* Runs a burst if one is due, which takes about a millisecond. Returns when to call it again. */
uint64_t bursts_run(struct bursts *bursts, struct random *random);
