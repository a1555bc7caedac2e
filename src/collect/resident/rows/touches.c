#include "collect/resident/rows/touches.h"

#include "base/clock.h"
#include "store/tables/resident/resident_part.h"

#include <unistd.h>

#define LONGEST_PATIENCE (500 * MILLISECOND)
#define LEAST_SHARE_HELD 0.85

enum {
    MOST_DUE = 4 << 20
};

void touch_log_free(struct touch_log *log)
{
    vector_free(&log->in_faults);
    vector_free(&log->in_kernel);
    vector_free(&log->unwritten);
    vector_free(&log->held);
    map_free(&log->held_index);
    *log = (struct touch_log){0};
}

void touch_log_sample(struct touch_log *log, const struct sample_event *event, struct sample sample,
                      bool is_fault)
{
    if (is_fault)
        vector_push(&log->in_faults, sample);
    else if (event->in_call || event->state.kernel_depth)
        vector_push(&log->in_kernel, sample);
}

static void charge(struct touch_log *log, struct sample sample)
{
    vector_push(&log->unwritten, sample);
    struct map_entry *index =
        map_insert(&log->held_index, map_key_pair(sample.thread, sample.stack));
    if (!index->value) {
        vector_push(&log->held, (struct sample){.thread = sample.thread, .stack = sample.stack});
        index->value = log->held.count;
    }
    log->held.items[index->value - 1].weight += sample.weight;
    log->held.items[index->value - 1].count += sample.count;
    log->held_bytes += sample.weight;
    log->all_bytes += sample.weight;
}

static void share_out(struct touch_log *log, const struct touch_samples *samples)
{
    double total = 0;
    vector_for_each (sample, samples)
        total += (double)sample->weight;
    vector_for_each (sample, samples) {
        struct sample share = *sample;
        share.weight = (uint64_t)((double)log->due_bytes * (double)sample->weight / total);
        charge(log, share);
    }
}

void touch_log_settle(struct touch_log *log, struct store *store, thread_id thread)
{
    if (!log->due_bytes)
        return;
    if (log->in_faults.count || log->in_kernel.count) {
        share_out(log, log->in_faults.count ? &log->in_faults : &log->in_kernel);
    } else {
        stack_id nowhere = stack_push_marker(store, 0, MARKER_UNSAMPLED);
        charge(log,
               (struct sample){log->due_since_ns, log->due_bytes, thread, nowhere, .count = 0});
    }
    log->due_bytes = 0;
}

void touch_log_read(struct touch_log *log, struct store *store, uint64_t time_ns,
                    const struct resident_reading *reading, thread_id thread, uint64_t patience_ns)
{
    uint64_t bytes = resident_reading_bytes(reading);
    if (!log->due_bytes) {
        log->due_since_ns = time_ns;
        log->base_bytes = log->bytes ? log->base_bytes : bytes;
    }
    if (log->bytes) {
        uint64_t faults = reading->faults - LESSER(reading->faults, log->faults);
        log->due_bytes +=
            GREATER(faults * (uint64_t)getpagesize(), bytes - LESSER(bytes, log->bytes));
    }
    log->faults = reading->faults;
    log->bytes = bytes;

    uint64_t waited = time_ns - LESSER(time_ns, log->due_since_ns);
    if (log->in_faults.count ||
        waited >= (log->due_bytes > MOST_DUE ? patience_ns : LONGEST_PATIENCE))
        touch_log_settle(log, store, thread);
    if (!log->due_bytes)
        log->in_faults.count = log->in_kernel.count = 0;

    if (bytes <= log->base_bytes + log->held_bytes / 10) {
        log->held.count = log->held_bytes = 0;
        log->base_bytes = bytes;
        map_free(&log->held_index);
    }
}

void touch_log_write(struct touch_log *log, struct store *store)
{
    vector_for_each (sample, &log->unwritten) {
        sample->measure = measure_of_metric(
            store, metric_named(store, METRIC_TOUCHED, UNIT_BYTES, QUALITY_SAMPLED));
        sample_add(store, sample);
    }
    log->unwritten.count = 0;
}

void touch_log_keep_rows(const struct touch_log *log, struct live_rows *live)
{
    const struct touch_samples *lists[] = {&log->in_faults, &log->in_kernel, &log->unwritten,
                                           &log->held};
    for (size_t i = 0; i < LENGTH(lists); i++)
        vector_for_each (sample, lists[i])
            live_rows_add_targets(live, &sample_schema, sample);
}

double touch_log_share_held(const struct touch_log *log)
{
    uint64_t growth = log->bytes - LESSER(log->bytes, log->base_bytes + log->due_bytes);
    double share = log->held_bytes ? (double)growth / (double)log->held_bytes : 0;
    return share < LEAST_SHARE_HELD ? 0 : LESSER(share, 1);
}
