#include "analysis/resident/leads.h"
#include "query/numbers.h"
#include "query/resident/sizes.h"
#include "store/profile/commands.h"
#include "store/tables/property.h"
#include "store/tables/resident/oom_kill.h"

/* The size is read a moment before the end, and the cgroup holds more than the program. */
#define NEAR_LIMIT 0.5

static uint64_t last_greatest(const struct query *query, run_id run, process_id process)
{
    AUTO(vector_free) struct resident_points points = {0};
    query_resident_sizes(query, run, process, &points);
    uint64_t bytes = 0;
    vector_for_each (point, &points)
        bytes = point->bytes ? point->greatest_bytes : bytes;
    return bytes;
}

/* Of the processes that ended with a kill, the kernel would have chosen the largest. */
static const struct oom_kill *likeliest_kill(const struct query *query)
{
    const struct store *store = query->store;
    const thread_id *threads = query_process_threads(query);
    AUTO(map_free) struct map sizes = {0};
    table_for_each (row, resident_size, store)
        map_insert(&sizes, row->process)->value = row->greatest_bytes;
    const struct oom_kill *best = NULL;
    table_for_each (kill, oom_kill, store)
        if (threads[kill->process] &&
            (!best || (kill->died_of_sigkill != best->died_of_sigkill
                           ? kill->died_of_sigkill
                           : map_value(&sizes, kill->process) > map_value(&sizes, best->process))))
            best = kill;
    return best;
}

static void lead_kill(const struct query *query, const struct oom_kill *kill, struct result *result)
{
    const struct store *store = query->store;
    run_id run = process_at(store, kill->process)->run;
    uint64_t limit = run_property(store, run, PROPERTY_MEMORY_LIMIT);
    uint64_t bytes = last_greatest(query, run, kill->process);
    AUTO(buffer_free) struct buffer text = {0};
    buffer_printf(&text, "%s %s after %s", process_label(store, kill->process),
                  kill->died_of_sigkill ? "was killed for lack of memory" : "ended",
                  number_time((double)kill->time_ns).text);
    if (bytes)
        buffer_printf(&text, ", with %s resident", number_bytes((double)bytes).text);
    if (!kill->died_of_sigkill)
        buffer_printf(&text, ", just as the kernel killed a process for lack of memory");
    if (limit)
        buffer_printf(&text, "; its cgroup allows %s", number_bytes((double)limit).text);
    result_lead(result, "%s.", buffer_text(&text));
    if (kill->died_of_sigkill)
        result_summary(result, "out_of_memory", json_true());
}

void resident_lead_death(const struct query *query, struct result *result)
{
    const struct store *store = query->store;
    const struct oom_kill *kill = oom_kill_end(store) > 1 ? likeliest_kill(query) : NULL;
    if (kill) {
        lead_kill(query, kill, result);
        return;
    }
    for (run_id run = 1; run < run_end(store); run++) {
        if (run_at(store, run)->finished || !query_keeps_run(query, run))
            continue;
        double limit = (double)run_property(store, run, PROPERTY_MEMORY_LIMIT);
        double bytes = limit > 0 ? (double)last_greatest(query, run, 0) : 0;
        if (bytes > NEAR_LIMIT * limit) {
            result_lead(result, "The recording breaks off with %s resident; the cgroup allows %s.",
                        number_bytes(bytes).text, number_bytes(limit).text);
            return;
        }
    }
}
