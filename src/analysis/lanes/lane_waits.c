#include "analysis/lanes/lane_waits.h"

#include "base/clock.h"
#include "query/origin.h"

#include <string.h>

/* Their measures may differ, as only the last piece knows how the wait ended. */
static bool continues(const struct sample *wait, const struct sample *piece)
{
    uint64_t end = wait->time_ns + wait->weight;
    return piece->stack == wait->stack && piece->time_ns <= end + MICROSECOND &&
           end <= piece->time_ns + MICROSECOND;
}

void whole_waits_find(const struct store *store, const struct query *only,
                      const struct time_bins *bins, uint64_t least_ns, struct whole_waits *waits)
{
    AUTO_FREE struct sample *open = xcalloc(thread_end(store), sizeof *open);
    table_for_each (sample, sample, store) {
        if (!measure_at(store, sample->measure)->wait ||
            (only && !query_keeps_thread(only, sample->thread)) ||
            strcmp(
                text_at(store, metric_at(store, measure_at(store, sample->measure)->metric)->name),
                METRIC_WAIT) != 0)
            continue;
        struct sample *wait = &open[sample->thread];
        if (continues(wait, sample)) {
            wait->weight += sample->weight;
            continue;
        }
        /* The sums of brief waits may be saved between the pieces of a long one. */
        const struct sample *done =
            sample->time_ns + MICROSECOND < wait->time_ns + wait->weight ? sample : wait;
        if (done->stack && done->weight >= least_ns &&
            time_bins_meet(bins, done->time_ns, done->weight))
            vector_push(waits, *done);
        if (done == wait)
            *wait = *sample;
    }
    for (const struct sample *wait = open; wait < open + thread_end(store); wait++)
        if (wait->stack && wait->weight >= least_ns &&
            time_bins_meet(bins, wait->time_ns, wait->weight))
            vector_push(waits, *wait);
}

json_t *wait_json(const struct store *store, const struct sample *wait)
{
    const struct measure *measure = measure_at(store, wait->measure);
    return json_pack("{si sI sI ss so si}", "thread", wait->thread, "start",
                     (json_int_t)wait->time_ns, "length", (json_int_t)wait->weight, "kind",
                     wait_kind_name(measure->wait), "object",
                     json_of_text(text_at(store, measure->object)), "function",
                     site_at(store, stack_program_call(store, wait->stack).site)->function);
}
