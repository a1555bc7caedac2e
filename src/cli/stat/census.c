#include "cli/stat/census.h"

#include "process/procfs.h"

#include <math.h>
#include <string.h>

static void open_meter(const struct census *census, struct census_thread *thread)
{
    /* Without one the thread's events are shown as not counted. */
    error_free(meter_add_thread(&thread->meter, census->counters, (pid_t)thread->tid,
                                census->looks == 1 ? census->meter_flags : 0));
    thread->unmetered_ns = thread->last.of[USAGE_CPU_NS] - thread->first.of[USAGE_CPU_NS];
}

static void look_at_thread(struct census *census, uint32_t pid, uint32_t tid)
{
    struct census_thread seen = {.pid = pid, .tid = tid};
    if (!usage_of_thread(pid, tid, &seen.last, seen.name))
        return;
    const struct map_entry *known = map_find(&census->live, tid);
    if (!known) {
        if (census->looks == 1)
            seen.first = seen.last;
        if (census->counters)
            open_meter(census, &seen);
        map_insert(&census->live, tid)->value = census->threads.count;
        vector_push(&census->threads, seen);
    }
    struct census_thread *thread = &census->threads.items[map_value(&census->live, tid)];
    memcpy(thread->name, seen.name, sizeof seen.name);
    thread->last = seen.last;
    thread->last_look = census->looks;
}

static void retire(struct census *census, struct census_thread *thread)
{
    if (thread->meter.count) {
        thread->readings = meter_read(&thread->meter, census->counters);
        for (size_t i = 0; i < census->counters->count; i++)
            thread->readings[i].enabled_ns += thread->unmetered_ns;
    }
    meter_close(&thread->meter);
    map_remove(&census->live, thread->tid);
}

static void retire_seen_before(struct census *census, unsigned look)
{
    AUTO(vector_free) struct ids gone = {0};
    map_for_each (entry, &census->live)
        if (census->threads.items[entry->value].last_look < look)
            vector_push(&gone, (uint32_t)entry->value);
    vector_for_each (index, &gone)
        retire(census, &census->threads.items[*index]);
}

bool census_look(struct census *census)
{
    AUTO(vector_free) struct ids processes = {0}, threads = {0};
    struct usage sum = {0};
    census->looks++;
    vector_push(&processes, census->root);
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
            look_at_thread(census, pid, *tid);
        procfs_children(pid, &processes);
    }
    retire_seen_before(census, census->looks);
    if (census->looks == 1)
        census->first = sum;
    sum.of[USAGE_PEAK_BYTES] = fmax(sum.of[USAGE_PEAK_BYTES], census->last.of[USAGE_PEAK_BYTES]);
    census->last = sum;
    return true;
}

struct usage census_usage(const struct census *census)
{
    struct usage usage = usage_since(&census->last, &census->first), of_threads = {0};
    vector_for_each (thread, &census->threads) {
        struct usage own = usage_since(&thread->last, &thread->first);
        usage_add(&of_threads, &own);
    }
    usage.of[USAGE_SWITCHES] = of_threads.of[USAGE_SWITCHES];
    usage.of[USAGE_PREEMPTIONS] = of_threads.of[USAGE_PREEMPTIONS];
    return usage;
}

void census_end(struct census *census)
{
    retire_seen_before(census, census->looks + 1);
}

void census_free(struct census *census)
{
    vector_for_each (thread, &census->threads) {
        meter_close(&thread->meter);
        free(thread->readings);
    }
    vector_free(&census->threads);
    map_free(&census->live);
}
