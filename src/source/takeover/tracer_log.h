/* When a tracer sampled each thread, and when it held it stopped. The perf source asks, so that it
 * counts no time twice and takes no such stop for a wait. Any thread may call these.
 */
#pragma once

#include "base/map.h"

#include <pthread.h>

enum {
    LOGGED_STOPS = 1024 /* more than come between two readings of perf's rings */
};

struct thread_interval {
    uint32_t tid;
    uint64_t from, until;
};

/* A zeroed one is ready. */
struct tracer_log {
    pthread_mutex_t lock;
    struct map sampled; /* by tid, once stopped: the last two intervals it was sampled in, if any */
    size_t sampled_left;
    struct thread_interval stops[LOGGED_STOPS];
    size_t stop_count;
    /* Called, without the lock, once a thread is sampled no more. It may be NULL. */
    void (*on_gap)(void *context);
    void *context;
};

void tracer_log_free(struct tracer_log *log);

void tracer_log_watch_gaps(struct tracer_log *log, void (*on_gap)(void *), void *context);
void tracer_log_set_sampled(struct tracer_log *log, uint32_t tid, uint64_t now, bool begins);
/* Of the last interval in which it was sampled, which has ended, or 0. */
uint64_t tracer_log_last_length(struct tracer_log *log, uint32_t tid);
bool tracer_log_was_sampled(struct tracer_log *log, uint32_t tid, uint64_t time);

/* A stop lasts from the request until the thread is about to be let go. */
void tracer_log_set_stopped(struct tracer_log *log, uint32_t tid, uint64_t now, bool begins);
bool tracer_log_was_stopped(struct tracer_log *log, uint32_t tid, uint64_t time);
