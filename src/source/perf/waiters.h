/* Switch records say when a thread blocks, but not where. This follows them, and takes one off-CPU
 * sample of each wait that lasts until the next reading of the rings, which is a round. */
#pragma once

#include "base/clock.h"
#include "base/map.h"
#include "process/procfs.h"

#define EAGER_ROUND MILLISECOND

struct script_reader;

struct waiters {
    struct off_cpu_sampler *off_cpu_sampler;
    struct map threads; /* by tid */
    struct ids due;     /* those that have switched since the last look at them */
    uint64_t eager_until, last_round;
    uint64_t tiny_until, tiny_ns; /* the same for tiny waits, and how long they have gone on */
    double allowance;             /* of looks into /proc */
    bool was_refused;
};

struct waiters waiters_new(struct script_reader *scripts);
void waiters_free(struct waiters *waiters);

/* For a thread that was there before the recording. */
void waiters_adopt(struct waiters *waiters, uint32_t pid, uint32_t tid);
/* Takes any side-band event, in about the order of its time. */
void waiters_note(struct waiters *waiters, const struct event *event);
void waiters_round(struct waiters *waiters, struct event_queue *queue, uint64_t now, bool paused);
/* The mean time between rounds that the latest waits call for, or UINT64_MAX. */
uint64_t waiters_wanted_round(const struct waiters *waiters, uint64_t now);
