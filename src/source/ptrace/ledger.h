/* Shares a thread's time out among what was seen of it at random moments.
 *
 * The scheduler's totals say exactly how long it ran and how long it waited for a core; the rest it
 * was blocked. An observation is paid the stretch that it stands for, and not the time since the
 * observation before, which belongs to other code. The difference stays in a small reserve. So
 * shares are unbiased, and sums are the kernel's. Nothing here touches the system. */
#pragma once

#include "process/events/event.h"
#include "source/threads/watch.h"

struct ledger {
    uint64_t visited_at, settled_at;
    struct schedule reported; /* the totals that have been passed on */
    bool blocked;             /* at the last visit */
    bool after_glimpse;       /* a glimpse is more recent than any sample */
    bool has_glimpse, has_sample;
    int64_t running_owed;
    uint64_t running_unseen; /* since the last sample */
    uint64_t blocked_owed;
    uint64_t glimpse_due; /* the stretch that the last glimpse stands for, not yet paid */
    uint64_t next_due;    /* the same for the glimpse that is about to be added */
    uint64_t held_ns;     /* in our own stops, since it was last settled */
};

struct settlement {
    uint64_t running_ns, runnable_ns;
    uint64_t glimpsed_ns, unseen_ns; /* blocked */
};

enum sighting {
    SEEN_SAME_WAIT,
    SEEN_NEW_WAIT,
    SEEN_RUNNING,
};

struct ledger ledger_open(uint64_t now, const struct schedule *schedule);
void ledger_visit(struct ledger *ledger, uint64_t now, enum sighting sighting);
/* The thread is off its core, so `schedule` is exact. `period` is the mean time between visits. */
struct settlement ledger_settle(struct ledger *ledger, uint64_t now,
                                const struct schedule *schedule, uint64_t period, bool last);
/* For a thread that runs no user code. Returns an EVENT_SCHEDULE. */
struct event *ledger_settle_kernel(struct ledger *ledger, const struct watch *watch, uint64_t now);

/* These follow a settlement. A sample's weight is returned: about `period`, and `call_ns` more for
 * the time that a stop had to wait for the end of a system call. */
void ledger_add_glimpse(struct ledger *ledger);
uint64_t ledger_add_sample(struct ledger *ledger, uint64_t period, uint64_t call_ns);
