#include "cli/stat/poller.h"

#include "process/procfs.h"

#include <math.h>
#include <string.h>

static void open_meter(const struct thread_poller *poller, struct polled_thread *thread)
{
    /* Without one the thread's events are shown as not counted. */
    error_free(meter_add_thread(&thread->meter, poller->counters, (pid_t)thread->tid,
                                poller->polls == 1 ? poller->meter_flags : 0));
    thread->unmetered_ns = thread->last.of[USAGE_CPU_NS] - thread->first.of[USAGE_CPU_NS];
}

static void poll_thread(struct thread_poller *poller, uint32_t pid, uint32_t tid)
{
    struct polled_thread seen = {.pid = pid, .tid = tid};
    if (!usage_of_thread(pid, tid, &seen.last, seen.name))
        return;
    usage_read_thread_io(pid, tid, &seen.last);
    const struct map_entry *known = map_find(&poller->live, tid);
    if (!known) {
        if (poller->polls == 1)
            seen.first = seen.last;
        if (poller->counters)
            open_meter(poller, &seen);
        map_insert(&poller->live, tid)->value = poller->threads.count;
        vector_push(&poller->threads, seen);
    }
    struct polled_thread *thread = &poller->threads.items[map_value(&poller->live, tid)];
    memcpy(thread->name, seen.name, sizeof seen.name);
    thread->last = seen.last;
    thread->last_poll = poller->polls;
}

static void retire(struct thread_poller *poller, struct polled_thread *thread)
{
    if (thread->meter.count) {
        thread->readings = meter_read(&thread->meter, poller->counters);
        for (size_t i = 0; i < poller->counters->count; i++)
            thread->readings[i].enabled_ns += thread->unmetered_ns;
    }
    meter_close(&thread->meter);
    map_remove(&poller->live, thread->tid);
}

static void retire_seen_before(struct thread_poller *poller, unsigned poll)
{
    AUTO(vector_free) struct ids gone = {0};
    map_for_each (entry, &poller->live)
        if (poller->threads.items[entry->value].last_poll < poll)
            vector_push(&gone, (uint32_t)entry->value);
    vector_for_each (index, &gone)
        retire(poller, &poller->threads.items[*index]);
}

bool poller_poll(struct thread_poller *poller)
{
    AUTO(vector_free) struct ids processes = {0}, threads = {0};
    struct usage sum = {0};
    poller->polls++;
    vector_push(&processes, poller->root);
    for (size_t i = 0; i < processes.count; i++) {
        uint32_t pid = processes.items[i];
        struct usage usage;
        bool exists = usage_of_process(pid, &usage);
        threads.count = 0;
        procfs_threads(pid, &threads);
        if (!i && (!exists || !threads.count))
            return false;
        /* What a process that has ended used shows up once its parent has reaped it. */
        if (!exists || !threads.count)
            continue;
        usage_add(&sum, &usage);
        vector_for_each (tid, &threads)
            poll_thread(poller, pid, *tid);
        procfs_children(pid, &processes);
    }
    retire_seen_before(poller, poller->polls);
    if (poller->polls == 1)
        poller->first = sum;
    sum.of[USAGE_PEAK_BYTES] = fmax(sum.of[USAGE_PEAK_BYTES], poller->last.of[USAGE_PEAK_BYTES]);
    poller->last = sum;
    return true;
}

struct usage poller_usage(const struct thread_poller *poller)
{
    struct usage usage = usage_since(&poller->last, &poller->first), of_threads = {0};
    vector_for_each (thread, &poller->threads) {
        struct usage own = usage_since(&thread->last, &thread->first);
        usage_add(&of_threads, &own);
    }
    usage.of[USAGE_SWITCHES] = of_threads.of[USAGE_SWITCHES];
    usage.of[USAGE_PREEMPTIONS] = of_threads.of[USAGE_PREEMPTIONS];
    return usage;
}

void poller_end(struct thread_poller *poller)
{
    retire_seen_before(poller, poller->polls + 1);
}

void poller_free(struct thread_poller *poller)
{
    vector_for_each (thread, &poller->threads) {
        meter_close(&thread->meter);
        free(thread->readings);
    }
    vector_free(&poller->threads);
    map_free(&poller->live);
}
