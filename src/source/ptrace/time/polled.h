/* Stands in for the scheduler's totals and for /proc/PID/syscall where a kernel has neither, as in
 * gVisor. All that it shows is whether a thread sleeps.
 *
 * The time since a thread's last visit counts as running if this visit finds it awake, which is
 * right on average because visits come at random. A new wait is woken once, to read the registers.
 * Its call is made again and watched, so the tracer knows when that wait is over. */
#pragma once

#include "source/threads/off_cpu.h"

struct tracer;
struct traced_thread;

enum polled_state {
    POLLED_AWAKE,
    POLLED_ASLEEP,
    POLLED_IN_STOP,
};

struct polled_thread {
    enum polled_state state; /* at the last visit */
    uint64_t counted_until;  /* moved on by the time in stops */
    uint64_t stopped_at;
    bool was_woken;        /* to look at its wait */
    bool is_in_known_wait; /* it was sampled in the call that is being watched */
    bool call_may_work;    /* between its waits, as a long transfer does */
    /* It may still be in a wait from before the tracer looked. Waking that would restart a timeout
     * of which an unknown part has passed. */
    bool may_have_old_wait;
    uint64_t old_ticks; /* of CPU time, then */
};

/* The thread has been running unobserved. */
void polled_reopen(struct traced_thread *thread);
/* Brings the totals in its `watch` up to date. False if it is gone. */
bool polled_read_schedule(struct traced_thread *thread);
/* The same without a look, by the state that was seen last. */
void polled_count_time(struct traced_thread *thread);
/* As off_cpu_sampler_look(). The sample of a new wait follows at the thread's next stop, so `event`
 * may stay NULL. */
enum off_cpu_outcome polled_look(struct tracer *tracer, struct traced_thread *thread,
                                 struct event **event);

/* At each stop: before the thread's call is mended, and before it is resumed. */
void polled_begin_stop(struct traced_thread *thread, int status);
void polled_end_stop(struct tracer *tracer, struct traced_thread *thread);
