#include "source/perf/waiters.h"

#include "base/clock.h"
#include "source/obstacle.h"
#include "source/threads/off_cpu.h"
#include "source/threads/watch.h"

enum {
    LOOKS_A_SECOND = 3000,
    LOOKS_SAVED = 4096,
    LOOKS_A_ROUND = 64, /* then the rings need reading again */
    /* A short wait earns this many times its length of frequent rounds. */
    EAGERNESS = 200,
};

#define SHORTEST_VISIBLE_WAIT (30 * MICROSECOND)
/* Of waits up to this length, most end between two rounds however often those come. */
#define LONGEST_TINY_WAIT (200 * MICROSECOND)
/* The rounds for tiny waits grow longer by that for each of these, as their samples add up. */
#define TINY_WAITS_STEP (500 * MILLISECOND)
#define LONGEST_TINY_WAITS_ROUND (4 * MILLISECOND)
#define LONGEST_SHORT_WAIT (32 * MILLISECOND)
#define LONGEST_EAGERNESS (2 * SECOND)
#define SCHEDULE_INTERVAL (20 * MILLISECOND)

struct waiter {
    struct watch watch;
    struct schedule reported;
    uint64_t blocked_at, ran_at, reported_at, usual_wait;
    bool is_due, wants_off_cpu_sample, was_woken, has_exited;
};

struct waiters waiters_new(struct script_reader *scripts)
{
    uint64_t now = clock_now();
    return (struct waiters){.off_cpu_sampler = off_cpu_sampler_new(scripts),
                            .eager_until = now + SECOND / 4,
                            .last_round = now,
                            .allowance = LOOKS_SAVED};
}

static void free_waiter(struct waiter *waiter)
{
    watch_reset(&waiter->watch);
    free(waiter);
}

void waiters_free(struct waiters *waiters)
{
    map_for_each (entry, &waiters->threads)
        free_waiter(entry->pointer);
    map_free(&waiters->threads);
    vector_free(&waiters->due);
    off_cpu_sampler_free(waiters->off_cpu_sampler);
}

static struct waiter *make_due(struct waiters *waiters, uint32_t pid, uint32_t tid)
{
    struct map_entry *entry = map_insert(&waiters->threads, tid);
    if (!entry->pointer)
        entry->pointer =
            xmemdup(&(struct waiter){.watch = watch_new(pid, tid)}, sizeof(struct waiter));
    struct waiter *waiter = entry->pointer;
    if (!waiter->is_due)
        vector_push(&waiters->due, tid);
    waiter->is_due = true;
    return waiter;
}

void waiters_adopt(struct waiters *waiters, uint32_t pid, uint32_t tid)
{
    struct waiter *waiter = make_due(waiters, pid, tid);
    watch_read_schedule(&waiter->watch);
    waiter->reported = waiter->watch.schedule;
    waiter->wants_off_cpu_sample = true;
}

static void note_switch(struct waiters *waiters, const struct event *event)
{
    if (event->switched.out && (event->switched.preempted || event->switched.in_stop))
        return;
    struct waiter *waiter = make_due(waiters, event->pid, event->tid);
    if (event->switched.out) {
        waiter->blocked_at = GREATER(waiter->blocked_at, event->time);
        waiter->wants_off_cpu_sample = waiter->blocked_at > waiter->ran_at;
        /* Its return may have been in a ring that was read first. */
        waiter->was_woken |= !waiter->wants_off_cpu_sample;
        return;
    }
    if (waiter->blocked_at > waiter->ran_at && event->time > waiter->blocked_at) {
        uint64_t length = event->time - waiter->blocked_at;
        /* A sample stretches one of many tiny waits, which is no reason to hunt for the rest. */
        waiter->usual_wait = (7 * waiter->usual_wait + length) / 8;
        uint64_t typical = LESSER(length, waiter->usual_wait);
        uint64_t *until =
            typical > LONGEST_TINY_WAIT ? &waiters->eager_until : &waiters->tiny_until;
        if (typical > SHORTEST_VISIBLE_WAIT && length < LONGEST_SHORT_WAIT)
            *until = LESSER(GREATER(*until, event->time) + EAGERNESS * length,
                            event->time + LONGEST_EAGERNESS);
        waiter->was_woken = true;
    }
    waiter->ran_at = GREATER(waiter->ran_at, event->time);
    waiter->wants_off_cpu_sample = waiter->blocked_at > waiter->ran_at;
}

void waiters_note(struct waiters *waiters, const struct event *event)
{
    if (event->type == EVENT_SWITCH) {
        note_switch(waiters, event);
    } else if (event->type == EVENT_EXIT) {
        make_due(waiters, event->pid, event->tid)->has_exited = true;
    } else if (event->type == EVENT_EXEC) {
        struct waiter *waiter = make_due(waiters, event->pid, event->tid);
        watch_reset(&waiter->watch);
        waiter->has_exited = false;
    }
}

static void report_schedule(struct waiter *waiter, struct event_queue *queue)
{
    const struct schedule *now = &waiter->watch.schedule;
    struct event *event =
        event_new(EVENT_SCHEDULE, waiter->watch.pid, waiter->watch.tid, clock_now(), 0);
    event->schedule.running_ns =
        now->running_ns - LESSER(waiter->reported.running_ns, now->running_ns);
    event->schedule.runnable_ns =
        now->runnable_ns - LESSER(waiter->reported.runnable_ns, now->runnable_ns);
    waiter->reported = *now;
    waiter->reported_at = event->time;
    waiter->was_woken = false;
    event_queue_push(queue, event);
}

static void warn_of_refusal(struct waiters *waiters, struct event_queue *queue, uint32_t pid)
{
    if (waiters->was_refused)
        return;
    waiters->was_refused = true;
    AUTO(obstacle_free) struct obstacle obstacle = obstacle_to_memory(pid);
    event_queue_warn(queue,
                     "The waits of process %u were timed, but have no stacks, because %s. %s", pid,
                     obstacle.cause, obstacle.remedy);
}

static void look(struct waiters *waiters, struct waiter *waiter, struct event_queue *queue,
                 bool report)
{
    struct event *off_cpu = NULL;
    if (!watch_read_schedule(&waiter->watch)) {
        waiter->has_exited = true;
        return;
    }
    if (report)
        report_schedule(waiter, queue);
    if (waiter->wants_off_cpu_sample &&
        off_cpu_sampler_look(waiters->off_cpu_sampler, &waiter->watch, &off_cpu) ==
            OFF_CPU_REFUSED) {
        off_cpu = off_cpu_look_from_outside(&waiter->watch);
        warn_of_refusal(waiters, queue, waiter->watch.pid);
    }
    /* A miss means that it woke, and its next switch will ask again. */
    waiter->wants_off_cpu_sample = false;
    if (off_cpu)
        event_queue_push(queue, off_cpu);
}

void waiters_round(struct waiters *waiters, struct event_queue *queue, uint64_t now, bool paused)
{
    waiters->allowance += (double)(now - waiters->last_round) / SECOND * LOOKS_A_SECOND;
    waiters->allowance = LESSER(waiters->allowance, LOOKS_SAVED);
    waiters->tiny_ns = now < waiters->tiny_until ? waiters->tiny_ns + now - waiters->last_round : 0;
    waiters->last_round = now;
    size_t looks = 0, most = paused ? 0 : (size_t)LESSER(waiters->allowance, LOOKS_A_ROUND),
           kept = 0;
    vector_for_each (tid, &waiters->due) {
        struct waiter *waiter = map_pointer(&waiters->threads, *tid);
        bool report = waiter->was_woken && now >= waiter->reported_at + SCHEDULE_INTERVAL;
        if (!waiter->has_exited && (waiter->wants_off_cpu_sample || report) && looks < most) {
            look(waiters, waiter, queue, report);
            looks++;
        }
        waiter->is_due = waiter->wants_off_cpu_sample || waiter->was_woken;
        if (waiter->has_exited) {
            map_remove(&waiters->threads, *tid);
            free_waiter(waiter);
        } else if (waiter->is_due) {
            waiters->due.items[kept++] = *tid;
        }
    }
    waiters->due.count = kept;
    waiters->allowance -= (double)looks;
    if (looks == LOOKS_A_ROUND)
        waiters->eager_until = GREATER(waiters->eager_until, now + 10 * MILLISECOND);
}

uint64_t waiters_wanted_round(const struct waiters *waiters, uint64_t now)
{
    if (now < waiters->eager_until)
        return EAGER_ROUND;
    uint64_t slowed = EAGER_ROUND * (1 + waiters->tiny_ns / TINY_WAITS_STEP);
    return now < waiters->tiny_until ? LESSER(slowed, LONGEST_TINY_WAITS_ROUND) : UINT64_MAX;
}
