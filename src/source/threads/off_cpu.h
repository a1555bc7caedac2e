/* Off-CPU samples: the stack of a blocked thread and what it waits for, read from /proc without
 * stopping or waking it. A sampler belongs to one thread. */
#pragma once

#include "process/events/event.h"

struct call;
struct off_cpu_sampler;
struct script_reader;
struct watch;

/* `scripts` may be NULL. */
struct off_cpu_sampler *off_cpu_sampler_new(struct script_reader *scripts);
void off_cpu_sampler_free(struct off_cpu_sampler *sampler);

enum off_cpu_outcome {
    OFF_CPU_TAKEN,
    OFF_CPU_RUNNING, /* or runnable */
    OFF_CPU_MISSED,
    OFF_CPU_REFUSED, /* dwell lacks the right to trace it */
};

/* The caller has just read the schedule of `watch`. Gives an EVENT_BLOCKED, stamped with a time at
 * which the thread was in that wait. Without `event` it only finds out whether the thread is
 * blocked. */
enum off_cpu_outcome off_cpu_sampler_look(struct off_cpu_sampler *sampler, struct watch *watch,
                                          struct event **event);
/* The same for a caller that has the call and the registers. */
struct event *off_cpu_sampler_take(struct off_cpu_sampler *sampler, struct watch *watch,
                                   const struct call *call, const struct registers *registers);
/* The same after a refusal, from the name of the kernel's function that the thread sleeps in, which
 * takes less right. The event has no stack. NULL if the thread has woken. */
struct event *off_cpu_look_from_outside(struct watch *watch);
