/* Scales the samples of a source that polls, so that they add up to the scheduler's totals.
 *
 * Samples wait here for a moment. A thread that ran for long enough to expect several has its time
 * shared among its own. Shorter ones are pooled: few of them are hit, and those stand for the rest.
 */
#pragma once

#include "base/map.h"
#include "process/events/event.h"
#include "record/time/kernel_share.h"
#include "store/release.h"

struct thread_time {
    thread_id thread;
    uint64_t ns;
};

/* CPU time, and the samples that will share it. */
struct sample_batch {
    struct stop_samples samples;
    struct VECTOR(struct thread_time) times;
    double expected; /* the number of samples, if every look at a running thread gave one */
};

/* A zeroed one is ready. */
struct sample_scaling {
    struct map threads, processes; /* by row */
    struct sample_batch pool;
    struct kernel_share small_processes;
    struct VECTOR(struct thread_time) unsampled; /* for the caller to take */
};

void scaling_free(struct sample_scaling *scaling);

/* A sample of no weight gives the stack for the time that follows it in the kernel. */
void scaling_add_sample(struct sample_scaling *scaling, struct stop_sample sample);
/* For EVENT_SCHEDULE, of whose time `running` falls within the recording. */
void scaling_add_time(struct sample_scaling *scaling, struct charger *charger, thread_id id,
                      uint64_t time, uint64_t running, const struct event *event);
/* For EVENT_TICKS. */
void scaling_add_ticks(struct sample_scaling *scaling, process_id process,
                       const struct event *event);

/* Charges the samples that have waited for long enough, or with `all` every one. */
void scaling_charge(struct sample_scaling *scaling, struct charger *charger, uint64_t time,
                    bool all);
void scaling_keep_rows(const struct sample_scaling *scaling, struct live_rows *live);
