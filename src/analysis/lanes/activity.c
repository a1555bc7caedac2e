#include "analysis/lanes/activity.h"

#include "store/tables/waits/span.h"

#include <math.h>

enum {
    LEVELS = 'n' - '0'
};

static void spread(struct activity_bin *row, const struct time_bins *bins, uint64_t start_ns,
                   uint64_t length_ns, double running, double ready)
{
    if (start_ns >= bins->to_ns || start_ns + length_ns <= bins->from_ns)
        return;
    double start = fmax(time_bins_place(bins, start_ns), 0);
    double end = fmin(time_bins_place(bins, start_ns + length_ns), (double)bins->count);
    for (size_t bin = (size_t)start; (double)bin < end; bin++) {
        double part = LESSER(end, (double)bin + 1) - GREATER(start, (double)bin);
        row[bin].running += (float)(part * running);
        row[bin].ready += (float)(part * ready);
        row[bin].alive += (float)part;
    }
}

struct activity_bin *activity_of(const struct store *store, const struct time_bins *bins,
                                 const uint32_t *row_of_thread, size_t rows)
{
    struct activity_bin *all = xcalloc(rows, bins->count * sizeof *all);
    AUTO_FREE bool *has_spans = xcalloc(thread_end(store), sizeof *has_spans);
    table_for_each (span, span, store) {
        double length = (double)GREATER(span->length_ns, 1);
        has_spans[span->thread] = true;
        if (span->thread && row_of_thread[span->thread] != NO_ROW)
            spread(&all[row_of_thread[span->thread] * bins->count], bins, span->start_ns,
                   span->length_ns, (double)span->running_ns / length,
                   (double)(span->running_ns + span->runnable_ns) / length);
    }
    if (!memchr(has_spans + 1, false, thread_end(store) - 1))
        return all;
    /* Where a thread's switches were not recorded, each sample stands for the time before it. */
    metric_id cpu = metric_find(store, METRIC_CPU);
    table_for_each (sample, sample, store) {
        if (has_spans[sample->thread] || row_of_thread[sample->thread] == NO_ROW)
            continue;
        struct activity_bin *row = &all[row_of_thread[sample->thread] * bins->count];
        uint64_t before = LESSER(sample->weight, sample->time_ns);
        if (measure_at(store, sample->measure)->wait)
            spread(row, bins, sample->time_ns, sample->weight, 0, 0);
        else if (sample->count && measure_at(store, sample->measure)->metric == cpu)
            spread(row, bins, sample->time_ns - before, before, 1, 1);
    }
    return all;
}

static char letter_of(double level, double full)
{
    return (char)('0' + (int)(LEVELS * LESSER(level / full, 1) + 0.5));
}

json_t *activity_json(const struct activity_bin *row, size_t count)
{
    double full = 1;
    for (size_t bin = 0; bin < count; bin++)
        full = GREATER(full, row[bin].ready);
    AUTO_FREE char *running = xcalloc(count + 1, 1), *ready = xcalloc(count + 1, 1),
                   *alive = xcalloc(count + 1, 1);
    for (size_t bin = 0; bin < count; bin++) {
        running[bin] = letter_of(row[bin].running, full);
        ready[bin] = letter_of(row[bin].ready, full);
        alive[bin] = letter_of(row[bin].alive, full);
    }
    return json_pack("{ss ss ss sf}", "running", running, "ready", ready, "alive", alive, "full",
                     full);
}
