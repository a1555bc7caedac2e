/* Splits one thread's life into running, runnable and blocked, and charges what is not running to
 * the stacks that off-CPU samples found. */
#pragma once

#include "process/events/event.h"
#include "record/time/wait_pool.h"
#include "store/tables/waits/span.h"

enum sched_state {
    SCHED_STATE_UNKNOWN, /* it was found alive, and has not shown what it does */
    SCHED_STATE_RUNNING,
    SCHED_STATE_RUNNABLE,
    SCHED_STATE_BLOCKED,
};

/* Time in one state. */
struct sched_interval {
    uint64_t start, length;
    enum sched_state state;
    bool is_whole; /* a wait that was timed from its start to its end */
    bool ends_in_waking;
    stack_id stack;
    measure_id measure;
};

struct sched_history {
    thread_id thread;
    enum sched_state state;
    uint64_t since;
    bool is_cut; /* the state began before `since` */
    /* Of the last off-CPU sample; where switches are seen, only if it was of this wait. */
    stack_id wait_stack;
    measure_id wait_measure;
    uint64_t wait_deadline; /* when it times out; 0: never */

    /* A switch does not tell when a blocked thread was woken. These wait for the scheduler's sum of
     * time spent waiting for a core, of which `waking_ns` is what preemption does not explain. */
    struct VECTOR(struct sched_interval) unsettled;
    int64_t waking_ns;
    /* The scheduler's sum of running time, less the intervals between switch records. The rest went
     * into the switches themselves, which those records show as part of the waits. */
    int64_t switching_ns;

    uint64_t preempted_at, preempted_ns; /* to be charged to the next sample */
    struct wait_pool pool;
    struct span span;
    uint64_t running_ns, runnable_ns, blocked_ns;
};

void sched_history_free(struct sched_history *history);

void sched_history_switch(struct sched_history *history, struct charger *charger, uint64_t time,
                          bool out, bool preempted);
/* Switches may have been missed, so the next record or sample says what it has been doing. */
void sched_history_lose_track(struct sched_history *history, struct charger *charger,
                              uint64_t time);
void sched_history_off_cpu_sample(struct sched_history *history, struct charger *charger,
                                  stack_id stack, measure_id measure, uint64_t deadline);
void sched_history_sample(struct sched_history *history, struct charger *charger, stack_id stack);
/* For EVENT_SCHEDULE and EVENT_WAITED. */
void sched_history_schedule(struct sched_history *history, struct charger *charger, uint64_t time,
                            const struct event *event);
void sched_history_waited(struct sched_history *history, struct charger *charger, uint64_t time,
                          const struct event *event);

/* Writes what has been left for long, so that a recording that is cut lacks little. */
void sched_history_checkpoint(struct sched_history *history, struct charger *charger,
                              uint64_t time);
/* Writes everything up to `time`. The thread may go on. */
void sched_history_close(struct sched_history *history, struct charger *charger, uint64_t time);
