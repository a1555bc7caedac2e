/* Splits one thread's life into running, runnable and blocked, and charges what is not running. */
#pragma once

#include "process/events/event.h"
#include "record/time/wait_pool.h"
#include "store/tables/waits/span.h"

enum life_state {
    LIFE_UNKNOWN, /* it was found alive, and has not shown what it does */
    LIFE_RUNNING,
    LIFE_RUNNABLE,
    LIFE_BLOCKED,
};

struct stretch {
    uint64_t start, length;
    enum life_state state;
    bool is_whole, ends_in_waking;
    stack_id stack;
    measure_id measure;
};

struct life {
    thread_id thread;
    enum life_state state;
    uint64_t since;
    bool is_cut; /* the state began before `since` */
    stack_id
        wait_stack; /* of the last off-CPU sample; with switches, only if that was of this wait */
    measure_id wait_measure;

    /* A switch does not tell when a blocked thread was woken. These wait for the scheduler's sum of
     * time spent waiting for a core, of which `waking_ns` is what preemption does not explain. */
    struct VECTOR(struct stretch) unsettled;
    int64_t waking_ns;
    /* The scheduler's sum of running time, less the stretches between switch records. The rest went
     * into the switches themselves, which those records show as part of the waits. */
    int64_t switching_ns;

    uint64_t preempted_at, preempted_ns; /* to be charged to the next sample */
    struct wait_pool pool;
    struct span span;
    uint64_t running_ns, runnable_ns, blocked_ns;
};

void life_free(struct life *life);

void life_switch(struct life *life, struct books *books, uint64_t time, bool out, bool preempted);
void life_off_cpu_sample(struct life *life, struct books *books, stack_id stack,
                         measure_id measure);
void life_sample(struct life *life, struct books *books, stack_id stack);
/* For EVENT_SCHEDULE and EVENT_WAITED. */
void life_schedule(struct life *life, struct books *books, uint64_t time,
                   const struct event *event);
void life_waited(struct life *life, struct books *books, uint64_t time, const struct event *event);

/* Writes what has been left for long, so that a recording that is cut lacks little. */
void life_checkpoint(struct life *life, struct books *books, uint64_t time);
/* Writes everything up to `time`. The life may go on. */
void life_close(struct life *life, struct books *books, uint64_t time);
