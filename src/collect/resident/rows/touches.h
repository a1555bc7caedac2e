/* Who touches new pages, in a process that the agent is not in.
 *
 * The kernel's counters say how much was touched between two readings, huge pages included. That
 * is shared out among the samples which found the process in a page fault meanwhile. */
#pragma once

#include "base/map.h"
#include "collect/resident/reading.h"
#include "process/events/event.h"
#include "store/release.h"
#include "store/rows.h"

struct touch_samples VECTOR(struct sample);

/* A zeroed one is ready. */
struct touch_log {
    struct touch_samples in_faults;
    struct touch_samples in_kernel; /* a system call may touch pages too */
    struct touch_samples unwritten;
    uint64_t due_bytes, due_since_ns; /* touched, and not yet shared out */
    uint64_t all_bytes;               /* that were shared out */
    uint64_t faults, bytes;           /* at the last reading */

    /* All touches since the process was last as small as `base_bytes`, by thread and stack. */
    struct touch_samples held;
    struct map held_index;
    uint64_t held_bytes, base_bytes;
};

void touch_log_free(struct touch_log *log);
void touch_log_sample(struct touch_log *log, const struct sample_event *event, struct sample sample,
                      bool is_fault);
/* `thread` is charged with what no sample has covered after `patience_ns`. */
void touch_log_read(struct touch_log *log, struct store *store, uint64_t time_ns,
                    const struct resident_reading *reading, thread_id thread, uint64_t patience_ns);
/* Shares out what is due at once. */
void touch_log_settle(struct touch_log *log, struct store *store, thread_id thread);
void touch_log_write(struct touch_log *log, struct store *store);
void touch_log_keep_rows(const struct touch_log *log, struct live_rows *live);
/* The share of `held` that is still in RAM, or 0 where so much was given back that the touches do
 * not tell whose pages are left. */
double touch_log_share_held(const struct touch_log *log);
