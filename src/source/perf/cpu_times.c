#include "source/perf/cpu_times.h"

#include "base/clock.h"
#include "process/procfs.h"
#include "source/takeover/takeover.h"

#include <unistd.h>

enum {
    READS_A_ROUND = 16,
    IDLE_SLOWDOWN = 5,
    FEWEST_SWITCHES = 16,
};

#define ROUND (16 * MILLISECOND)
#define LONGEST_INTERVAL (100 * MILLISECOND)
#define NOTE_INTERVAL (400 * MILLISECOND)
#define LONGEST_BUSY_TURN (250 * MICROSECOND)
/* Of a thread's recent CPU time. Less in the kernel is not worth a stop. */
#define LEAST_KERNEL_SHARE 0.04
#define KERNEL_SHARE_MEMORY 0.8

struct timed_thread {
    uint32_t pid;
    uint64_t seen_at, read_at, noted_at;
    bool has_reading, may_have_run;
    struct cpu_time reading;
    double recent_ns, recent_system_ns;
};

static void add_thread(struct cpu_times *times, uint32_t pid, uint32_t tid, uint64_t time,
                       bool is_new)
{
    struct map_entry *entry = map_insert(&times->threads, tid);
    if (!entry->pointer)
        entry->pointer = xmemdup(&(struct timed_thread){.pid = pid,
                                                        .seen_at = time,
                                                        .read_at = is_new ? time : 0,
                                                        .has_reading = is_new,
                                                        .may_have_run = true},
                                 sizeof(struct timed_thread));
}

static void remove_thread(struct cpu_times *times, uint32_t tid)
{
    free(map_pointer(&times->threads, tid));
    map_remove(&times->threads, tid);
}

static void list_processes(const struct target *target, struct ids *pids)
{
    vector_push(pids, (uint32_t)target->pid);
    for (size_t i = 0; i < pids->count && !target->alone; i++)
        if (pids->items[i] != (uint32_t)getpid())
            procfs_children(pids->items[i], pids);
}

/* A process that ends in between passes its time on to the parent that waits for it. */
static struct usage usage_of_all(const struct ids *pids)
{
    struct usage sum = {0}, usage;
    vector_for_each (pid, pids)
        if (*pid != (uint32_t)getpid() && usage_of_process(*pid, &usage))
            usage_add(&sum, &usage);
    return sum;
}

void cpu_times_start(struct cpu_times *times)
{
    AUTO(vector_free) struct ids pids = {0};
    list_processes(times->target, &pids);
    times->at_start = usage_of_all(&pids);
}

void cpu_times_free(struct cpu_times *times)
{
    map_free_with_pointers(&times->threads);
}

void cpu_times_note(struct cpu_times *times, const struct event *event)
{
    if (event->type == EVENT_FORK || event->type == EVENT_EXEC || event->type == EVENT_FOUND) {
        add_thread(times, event->pid, event->tid, event->time, event->type == EVENT_FORK);
    } else if (event->type == EVENT_EXIT) {
        remove_thread(times, event->tid);
    } else if (event->type == EVENT_SWITCH || event->type == EVENT_SAMPLE) {
        struct timed_thread *thread = map_pointer(&times->threads, event->tid);
        if (thread)
            thread->may_have_run = true;
    }
}

static struct event *new_reading(uint32_t pid, uint32_t tid, const struct usage *usage)
{
    struct event *event = event_new(EVENT_CPU_TIME, pid, tid, clock_now(), 0);
    event->cpu_time = (struct cpu_time){
        (uint64_t)usage->of[USAGE_CPU_NS], (uint64_t)usage->of[USAGE_SYSTEM_NS],
        (uint64_t)usage->of[USAGE_FAULTS], tid ? (uint64_t)usage->of[USAGE_SWITCHES] : 0};
    return event;
}

static bool is_busy_in_kernel(struct timed_thread *thread, const struct cpu_time *reading)
{
    thread->recent_ns = KERNEL_SHARE_MEMORY * thread->recent_ns + (double)reading->total_ns -
                        (double)thread->reading.total_ns;
    thread->recent_system_ns = KERNEL_SHARE_MEMORY * thread->recent_system_ns +
                               (double)reading->system_ns - (double)thread->reading.system_ns;
    /* System time is counted in steps of 10 ms, and frequent switches tell sooner. */
    uint64_t switches = reading->switches - thread->reading.switches;
    return thread->recent_system_ns > LEAST_KERNEL_SHARE * thread->recent_ns ||
           (switches >= FEWEST_SWITCHES &&
            reading->total_ns - thread->reading.total_ns < switches * LONGEST_BUSY_TURN);
}

/* False when it is gone. */
static bool read_thread(struct cpu_times *times, uint32_t tid, struct timed_thread *thread)
{
    struct usage usage;
    if (!usage_of_thread(thread->pid, tid, &usage, NULL))
        return false;
    struct event *event = new_reading(thread->pid, tid, &usage);
    bool has_run = event->cpu_time.total_ns != thread->reading.total_ns;
    if (thread->has_reading && has_run && is_busy_in_kernel(thread, &event->cpu_time) &&
        times->takeover && event->time > thread->noted_at + NOTE_INTERVAL) {
        if (!procfs_is_kernel_worker(thread->pid, tid))
            takeover_note_kernel_time(times->takeover, thread->pid, tid);
        thread->noted_at = event->time;
    }
    thread->reading = event->cpu_time;
    thread->read_at = event->time;
    thread->has_reading = true;
    /* One that stays on its core and in the kernel gives no other sign. */
    thread->may_have_run = has_run;
    event_queue_push(times->queue, event);
    return true;
}

/* A thread is read often at first, so that little of its time passes before the stops begin. */
static bool is_due(const struct cpu_times *times, const struct timed_thread *thread, uint64_t now,
                   uint64_t least_interval)
{
    uint64_t age = now - LESSER(now, thread->seen_at);
    uint64_t interval = GREATER(LESSER(age / 4, LONGEST_INTERVAL), least_interval);
    return thread->may_have_run
               ? now >= thread->read_at + interval
               : !times->sees_switches && now >= thread->read_at + IDLE_SLOWDOWN * interval;
}

void cpu_times_round(struct cpu_times *times, uint64_t now)
{
    if (now < times->next_round)
        return;
    size_t busy = 0, reads = 0;
    map_for_each (entry, &times->threads)
        busy += ((const struct timed_thread *)entry->pointer)->may_have_run;
    /* Long enough for each to have its turn. */
    uint64_t least_interval = ROUND / 2 + busy * ROUND / READS_A_ROUND;
    AUTO(vector_free) struct ids gone = {0};
    map_for_each (entry, &times->threads)
        if (is_due(times, entry->pointer, now, least_interval) && reads++ < READS_A_ROUND &&
            !read_thread(times, (uint32_t)entry->key, entry->pointer))
            vector_push(&gone, (uint32_t)entry->key);
    vector_for_each (tid, &gone)
        remove_thread(times, *tid);
    times->next_round = now + ROUND / 2;
}

void cpu_times_finish(struct cpu_times *times)
{
    /* Its total would take in the children that were left out. */
    if (!times->target->alone) {
        AUTO(vector_free) struct ids pids = {0};
        list_processes(times->target, &pids);
        struct usage at_end = usage_of_all(&pids), used = usage_since(&at_end, &times->at_start);
        event_queue_push(times->queue, new_reading(0, 0, &used));
    }
    times->takeover = NULL;
    map_for_each (entry, &times->threads) {
        struct timed_thread *thread = entry->pointer;
        if (thread->has_reading && (thread->may_have_run || !times->sees_switches))
            read_thread(times, (uint32_t)entry->key, thread);
    }
}
