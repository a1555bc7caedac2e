#include "record/time/scaling.h"

#include "base/clock.h"

enum {
    /* Samples that a batch must expect before it is charged. */
    ENOUGH_FOR_THREAD = 6,
    ENOUGH_FOR_POOL = 16,
    /* Beyond this factor, the pool's samples are not taken to stand for its time. */
    MOST_POOL_SCALE = 4,
};

#define LONGEST_HELD (2 * SECOND)
/* A process with less has too few ticks for a split of its own. */
#define SMALL_PROCESS_NS (100 * MILLISECOND)

struct scaled_thread {
    struct sample_batch batch;
    stack_id kernel_caller;
};

static void *get_or_add(struct map *map, uint64_t key, size_t size)
{
    struct map_entry *entry = map_insert(map, key);
    if (!entry->pointer)
        entry->pointer = xcalloc(1, size);
    return entry->pointer;
}

static void batch_free(struct sample_batch *batch)
{
    vector_free(&batch->samples);
    vector_free(&batch->times);
    batch->expected = 0;
}

void scaling_free(struct sample_scaling *scaling)
{
    map_for_each (entry, &scaling->threads) {
        batch_free(&((struct scaled_thread *)entry->pointer)->batch);
        free(entry->pointer);
    }
    map_for_each (entry, &scaling->processes) {
        vector_free(&((struct kernel_share *)entry->pointer)->waiting);
        free(entry->pointer);
    }
    map_free(&scaling->threads);
    map_free(&scaling->processes);
    batch_free(&scaling->pool);
    vector_free(&scaling->small_processes.waiting);
    vector_free(&scaling->unsampled);
}

void scaling_add_sample(struct sample_scaling *scaling, struct stop_sample sample)
{
    struct scaled_thread *thread = get_or_add(&scaling->threads, sample.row.thread, sizeof *thread);
    if (sample.row.weight)
        vector_push(&thread->batch.samples, sample);
    else
        thread->kernel_caller = sample.row.stack;
}

static void pass_on(struct sample_scaling *scaling, const struct charger *charger,
                    struct stop_sample sample)
{
    process_id process = thread_at(charger->store, sample.row.thread)->process;
    struct kernel_share *share = get_or_add(&scaling->processes, process, sizeof *share);
    vector_push(&share->waiting, sample);
}

void scaling_add_time(struct sample_scaling *scaling, struct charger *charger, thread_id id,
                      uint64_t time, uint64_t running, const struct event *event)
{
    if (!running)
        return;
    struct scaled_thread *thread = get_or_add(&scaling->threads, id, sizeof *thread);
    if (event->schedule.in_kernel) {
        struct sample row = {time - LESSER(time, running), running,      id,
                             thread->kernel_caller,        charger->cpu, 0};
        pass_on(scaling, charger, (struct stop_sample){row, CPU_MODE_KERNEL});
        return;
    }
    if (!thread->batch.times.count)
        vector_push(&thread->batch.times, (struct thread_time){id, 0});
    thread->batch.times.items[0].ns += running;
    thread->batch.expected += (double)running / (double)event->schedule.period_ns;
}

void scaling_add_ticks(struct sample_scaling *scaling, process_id process,
                       const struct event *event)
{
    struct kernel_share *share = get_or_add(&scaling->processes, process, sizeof *share);
    share->user_ns += event->ticks.user_ns;
    share->system_ns += event->ticks.system_ns;
}

static void share_out(struct sample_scaling *scaling, const struct charger *charger,
                      struct sample_batch *batch)
{
    double running = 0, sampled = 0;
    vector_for_each (time, &batch->times)
        running += (double)time->ns;
    vector_for_each (sample, &batch->samples)
        sampled += (double)sample->row.weight;
    double covered =
        batch == &scaling->pool || !sampled ? LESSER(running, MOST_POOL_SCALE * sampled) : running;
    vector_for_each (sample, &batch->samples) {
        sample->row.weight = (uint64_t)((double)sample->row.weight * covered / sampled);
        pass_on(scaling, charger, *sample);
    }
    for (size_t i = 0; covered < running && i < batch->times.count; i++) {
        struct thread_time time = batch->times.items[i];
        time.ns = (uint64_t)((double)time.ns * (1 - covered / running));
        vector_push(&scaling->unsampled, time);
    }
    batch_free(batch);
}

static void add_to_pool(struct sample_batch *pool, struct sample_batch *batch)
{
    vector_for_each (sample, &batch->samples)
        vector_push(&pool->samples, *sample);
    vector_for_each (time, &batch->times)
        vector_push(&pool->times, *time);
    pool->expected += batch->expected;
    batch_free(batch);
}

static bool is_overdue(const struct sample_batch *batch, uint64_t time)
{
    return batch->samples.count && time > batch->samples.items[0].row.time_ns + LONGEST_HELD;
}

static void scale_threads(struct sample_scaling *scaling, const struct charger *charger,
                          uint64_t time, bool all)
{
    struct map living = {0};
    map_for_each (entry, &scaling->threads) {
        struct scaled_thread *thread = entry->pointer;
        struct sample_batch *batch = &thread->batch;
        bool has_ended = thread_at(charger->store, (thread_id)entry->key)->end_ns;
        bool is_due = all || has_ended || is_overdue(batch, time);
        if (batch->expected >= ENOUGH_FOR_THREAD && (is_due || batch->samples.count))
            share_out(scaling, charger, batch);
        else if (is_due)
            add_to_pool(&scaling->pool, batch);
        if (has_ended)
            free(thread);
        else
            map_insert(&living, entry->key)->pointer = thread;
    }
    map_free(&scaling->threads);
    scaling->threads = living;
    if (all || scaling->pool.expected >= ENOUGH_FOR_POOL || is_overdue(&scaling->pool, time))
        share_out(scaling, charger, &scaling->pool);
}

static void charge_processes(struct sample_scaling *scaling, struct charger *charger)
{
    struct kernel_share *small = &scaling->small_processes;
    struct map large = {0};
    map_for_each (entry, &scaling->processes) {
        struct kernel_share *share = entry->pointer;
        if (share->user_ns + share->system_ns >= SMALL_PROCESS_NS) {
            kernel_share_charge(share, charger);
            if (!process_at(charger->store, (process_id)entry->key)->end_ns) {
                map_insert(&large, entry->key)->pointer = share;
                continue;
            }
        } else {
            small->user_ns += share->user_ns;
            small->system_ns += share->system_ns;
            vector_for_each (sample, &share->waiting)
                vector_push(&small->waiting, *sample);
            vector_free(&share->waiting);
        }
        free(share);
    }
    map_free(&scaling->processes);
    scaling->processes = large;
    kernel_share_charge(small, charger);
}

void scaling_charge(struct sample_scaling *scaling, struct charger *charger, uint64_t time,
                    bool all)
{
    scale_threads(scaling, charger, time, all);
    charge_processes(scaling, charger);
}

static void keep_samples(const struct stop_samples *samples, struct live_rows *live)
{
    vector_for_each (sample, samples)
        live_rows_add_targets(live, &sample_schema, &sample->row);
}

void scaling_keep_rows(const struct sample_scaling *scaling, struct live_rows *live)
{
    keep_samples(&scaling->pool.samples, live);
    vector_for_each (time, &scaling->pool.times)
        live_rows_add(live, &thread_schema, time->thread);
    map_for_each (entry, &scaling->threads) {
        const struct scaled_thread *thread = entry->pointer;
        keep_samples(&thread->batch.samples, live);
        live_rows_add(live, &thread_schema, (thread_id)entry->key);
        live_rows_add(live, &stack_schema, thread->kernel_caller);
    }
    map_for_each (entry, &scaling->processes) {
        keep_samples(&((const struct kernel_share *)entry->pointer)->waiting, live);
        live_rows_add(live, &process_schema, (process_id)entry->key);
    }
}
