#include "source/takeover/tracer_log.h"

#include "base/memory.h"
#include "process/procfs.h"

void tracer_log_free(struct tracer_log *log)
{
    map_free_with_pointers(&log->sampled);
}

static bool holds(const struct thread_interval *interval, uint64_t time)
{
    return interval && time >= interval->from && time < interval->until;
}

void tracer_log_watch_gaps(struct tracer_log *log, void (*on_gap)(void *), void *context)
{
    pthread_mutex_lock(&log->lock);
    log->on_gap = on_gap;
    log->context = context;
    pthread_mutex_unlock(&log->lock);
}

void tracer_log_set_sampled(struct tracer_log *log, uint32_t tid, uint64_t now, bool begins)
{
    pthread_mutex_lock(&log->lock);
    struct map_entry *entry = map_insert(&log->sampled, tid);
    if (!entry->pointer)
        entry->pointer = xcalloc(2, sizeof(struct thread_interval));
    struct thread_interval *latest = entry->pointer;
    if (begins) {
        latest[1] = latest[0];
        latest[0] = (struct thread_interval){tid, now, UINT64_MAX};
    } else {
        latest[0].until = now;
    }
    bool tells = !begins && log->on_gap;
    pthread_mutex_unlock(&log->lock);
    if (tells)
        log->on_gap(log->context);
}

uint64_t tracer_log_last_length(struct tracer_log *log, uint32_t tid)
{
    pthread_mutex_lock(&log->lock);
    const struct thread_interval *latest = map_pointer(&log->sampled, tid);
    uint64_t length = latest ? latest->until - latest->from : 0;
    pthread_mutex_unlock(&log->lock);
    return length;
}

bool tracer_log_was_sampled(struct tracer_log *log, uint32_t tid, uint64_t time)
{
    pthread_mutex_lock(&log->lock);
    const struct thread_interval *latest = map_pointer(&log->sampled, tid);
    bool was = latest && (holds(&latest[0], time) || holds(&latest[1], time));
    pthread_mutex_unlock(&log->lock);
    return was;
}

static struct thread_interval *last_stop_before(struct tracer_log *log, uint32_t tid, uint64_t time)
{
    for (size_t age = 1; age <= LESSER(log->stop_count, LOGGED_STOPS); age++) {
        struct thread_interval *stop = &log->stops[(log->stop_count - age) % LOGGED_STOPS];
        if (stop->tid == tid && stop->from <= time)
            return stop;
    }
    return NULL;
}

void tracer_log_set_stopped(struct tracer_log *log, uint32_t tid, uint64_t now, bool begins)
{
    pthread_mutex_lock(&log->lock);
    struct thread_interval *stop = begins ? NULL : last_stop_before(log, tid, now);
    if (begins) {
        procfs_forget_ended(&log->sampled, &log->sampled_left, true);
        map_insert(&log->sampled, tid); /* its first stop comes before its first sample */
        log->stops[log->stop_count++ % LOGGED_STOPS] =
            (struct thread_interval){tid, now, UINT64_MAX};
    } else if (stop) {
        stop->until = LESSER(stop->until, now);
    }
    pthread_mutex_unlock(&log->lock);
}

bool tracer_log_was_stopped(struct tracer_log *log, uint32_t tid, uint64_t time)
{
    pthread_mutex_lock(&log->lock);
    bool was = map_find(&log->sampled, tid) && holds(last_stop_before(log, tid, time), time);
    pthread_mutex_unlock(&log->lock);
    return was;
}
