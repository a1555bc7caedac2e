/* Shares a thread's time out among the samples, on and off the CPU, that were taken of it at random
 * moments.
 *
 * The scheduler's totals say exactly how long it ran and how long it waited for a core; the rest it
 * was blocked. A sample is given the interval that it stands for, and not the time since the sample
 * before, which belongs to other code. The difference stays in a small reserve. So shares are
 * unbiased, and sums are the kernel's. Nothing here touches the system. */
#pragma once

#include "process/events/event.h"
#include "source/threads/watch.h"

struct accounting {
    uint64_t visited_at, settled_at;
    struct schedule reported;  /* the totals that have been passed on */
    bool blocked;              /* at the last visit */
    bool after_off_cpu_sample; /* its last sample was an off-CPU one */
    bool has_off_cpu_sample, has_sample;
    int64_t running_owed;
    uint64_t running_unseen; /* since the last sample */
    uint64_t blocked_owed;
    uint64_t off_cpu_due; /* the interval that the last off-CPU sample stands for, not yet paid */
    uint64_t next_due;    /* the same for the off-CPU sample that is about to be added */
    uint64_t held_ns;     /* in our own stops, since it was last settled */
    uint64_t stopped_ns;  /* the part of the settled waiting for a core that our stops caused */
};

/* The time since the last settlement that is now passed on. */
struct settlement {
    uint64_t running_ns, runnable_ns;
    uint64_t sampled_ns, unseen_ns; /* blocked */
};

enum seen_state {
    SEEN_SAME_WAIT,
    SEEN_NEW_WAIT,
    SEEN_RUNNING,
};

struct accounting accounting_open(uint64_t now, const struct schedule *schedule);
/* Notes what a round found the thread doing. */
void accounting_visit(struct accounting *accounting, uint64_t now, enum seen_state seen);
/* The thread is off its core, so `schedule` is exact. `period` is the mean time between visits. */
struct settlement accounting_settle(struct accounting *accounting, uint64_t now,
                                    const struct schedule *schedule, uint64_t period, bool last);
/* For a thread that runs no user code. Returns an EVENT_SCHEDULE. */
struct event *accounting_settle_kernel(struct accounting *accounting, const struct watch *watch,
                                       uint64_t now);

/* These follow a settlement. A sample's weight is returned: about `period`, and `call_ns` more for
 * the time that a stop had to wait for the end of a system call. */
void accounting_add_off_cpu_sample(struct accounting *accounting);
uint64_t accounting_add_sample(struct accounting *accounting, uint64_t period, uint64_t call_ns);
