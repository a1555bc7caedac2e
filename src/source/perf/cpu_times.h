/* Reads the kernel's own count of CPU time from /proc, for the recorder to set against the samples.
 * Threads that spend much of it in a kernel that may not be sampled are handed to the takeover. */
#pragma once

#include "base/map.h"
#include "source/counters/usage.h"
#include "source/source.h"

struct cpu_times {
    const struct target *target;
    struct event_queue *queue;
    struct takeover *takeover; /* NULL where ticks see the kernel */
    bool sees_switches;
    struct map threads; /* by tid */
    uint64_t next_round;
    struct usage at_start; /* of all the target's processes */
};

/* Call it as sampling starts, with the members down to `sees_switches` set. */
void cpu_times_start(struct cpu_times *times);
void cpu_times_free(struct cpu_times *times);

/* Takes any event of the rings. */
void cpu_times_note(struct cpu_times *times, const struct event *event);
/* Reads the threads that are due. */
void cpu_times_round(struct cpu_times *times, uint64_t now);
/* Reads every thread that has run, and the processes. */
void cpu_times_finish(struct cpu_times *times);
