/* What was recorded: the metrics, the runs and their threads, and the functions. */
#include "base/string_map.h"
#include "query/heap/history.h"
#include "query/heap/metrics.h"
#include "query/origin.h"
#include "store/profile/commands.h"
#include "store/profile/labels.h"
#include "store/script.h"
#include "store/tables/locks/lock.h"
#include "store/tables/marks/marked_counter.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"
#include "store/tables/page/part.h"
#include "store/tables/property.h"
#include "store/tables/resident/resident_part.h"
#include "store/tables/resident/resident_size.h"
#include "store/tables/waits/span.h"
#include "table/page/plot.h"
#include "table/totals.h"

#include <math.h>

/* Of the samples, about this many decide which modules and functions come first. */
enum {
    SAMPLES_FOR_RANKING = 20000
};

static json_t *known_number(bool known, double number)
{
    return json_of_number(known ? number : NAN);
}

static json_t *stored_text(const struct store *store, text_id text)
{
    return json_of_text(text_at(store, text));
}

static json_t *metric_json(const struct query_metric *metric)
{
    static const char *const units[] = {"nanoseconds", "count", "bytes"};
    return json_pack("{so ss ss}", "name", json_of_text(metric->name), "unit", units[metric->unit],
                     "quality", metric_quality_name(metric->quality));
}

static json_t *metrics_json(const struct query *query)
{
    const struct store *store = query->store;
    AUTO(vector_free) struct VECTOR(const char *) names = {0};
    static const char *const usual[] = {METRIC_CPU, METRIC_WAIT, METRIC_WALL, METRIC_CRITICAL,
                                        METRIC_SAMPLES};
    for (size_t i = 0; i < LENGTH(usual); i++)
        vector_push(&names, usual[i]);
    table_for_each (metric, metric, store)
        vector_push(&names, text_at(store, metric->name));
    vector_push(&names, query->metric.name);
    json_t *metrics = json_array();
    AUTO(string_map_free) struct string_map listed = {0};
    vector_for_each (name, &names) {
        struct query_metric metric = query->metric;
        bool found = query_find_metric(query, *name, &metric) || !strcmp(*name, metric.name);
        if (!strcmp(*name, METRIC_CRITICAL) && span_end(store) > 1 &&
            query_find_metric(query, METRIC_WALL, &metric)) {
            metric.name = *name;
            found = true;
        }
        if (found && !string_map_insert(&listed, TEXT_KEY(*name))->value++)
            json_array_append_new(metrics, metric_json(&metric));
    }
    AUTO(vector_free) struct query_metrics of_heap = {0};
    heap_metrics(store, &of_heap);
    vector_for_each (metric, &of_heap)
        if (!string_map_insert(&listed, TEXT_KEY(metric->name))->value++)
            json_array_append_new(metrics, metric_json(metric));
    return metrics;
}

static void add_threads(const struct query *query, json_t *answer)
{
    const struct store *store = query->store;
    json_t *runs = json_put(answer, "runs", json_array());
    for (run_id id = 0; id < run_end(store); id++) {
        const struct run *run = run_at(store, id);
        json_array_append_new(
            runs,
            json_pack("{sb so so so so so so so sb}", "isHeld", id && query_keeps_run(query, id),
                      "command", stored_text(store, run->command), "host",
                      stored_text(store, run->host), "label", stored_text(store, run->label),
                      "started", known_number(run->started_unix_ns, (double)run->started_unix_ns),
                      "rank", known_number(run->has_rank, run->rank), "cores",
                      known_number(run->cores, run->cores), "exitStatus",
                      known_number(run->has_exit_status, run->exit_status), "hasTimes",
                      run->has_times));
    }
    json_t *processes = json_put(answer, "processes", json_array());
    for (process_id id = 0; id < process_end(store); id++) {
        AUTO_FREE char *command = id ? process_command(store, id) : NULL;
        json_array_append_new(
            processes,
            json_pack("{so so so sI}", "name", stored_text(store, process_at(store, id)->name),
                      "label", json_of_text(id ? process_label(store, id) : ""), "command",
                      json_of_text(command), "pid", (json_int_t)process_at(store, id)->pid));
    }
    json_t *threads = json_put(answer, "threads", json_array());
    for (thread_id id = 0; id < thread_end(store); id++) {
        const struct thread *thread = thread_at(store, id);
        json_array_append_new(threads,
                              json_pack("{so sI si si}", "name", stored_text(store, thread->name),
                                        "tid", (json_int_t)thread->tid, "process", thread->process,
                                        "run", thread_run(store, id)));
    }
}

static const char *kind_of(const struct store *store, function_id function)
{
    if (!function || function_at(store, function)->kind == FUNCTION_MARKER)
        return "marker";
    if (function_is_kernel(store, function))
        return "kernel";
    return site_is_programs(store, &(struct site){.function = function}) ? "program" : "runtime";
}

static json_t *functions_json(const struct store *store)
{
    AUTO_FREE uint32_t *heat = xcalloc(function_end(store), sizeof *heat);
    for (sample_id id = 1; id < sample_end(store);
         id += sample_end(store) / SAMPLES_FOR_RANKING + 1) {
        const struct sample *sample = sample_at(store, id);
        location_id leaf = stack_at(store, sample->stack)->location;
        heat[site_at(store, location_at(store, leaf)->site)->function] +=
            !measure_at(store, sample->measure)->wait;
    }
    json_t *functions = json_array();
    for (function_id id = 0; id < function_end(store); id++) {
        const char *name = id ? function_name(store, id) : MARKER_HIDDEN,
                   *module = function_module_name(store, id);
        json_array_append_new(
            functions, json_pack("[oosbib]", json_of_text(name), json_of_text(module ? module : ""),
                                 kind_of(store, id), !strcmp(name, function_short_name(store, id)),
                                 heat[id], function_is_script(store, id)));
    }
    return functions;
}

static bool has_property(const struct store *store, const char *name)
{
    table_for_each (property, property, store)
        if (!strcmp(text_at(store, property->name), name))
            return true;
    return false;
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    const struct query *query = request->query;
    const struct store *store = query->store;
    json_put(answer, "metric", json_of_text(query->metric.name));
    json_put(answer, "metrics", metrics_json(query));
    struct time_bins all = profile_bins(store, 1);
    json_put(answer, "start", json_of_number((double)all.from_ns));
    json_put(answer, "end", json_of_number((double)all.to_ns));
    json_put(answer, "functions", functions_json(store));
    json_put(answer, "has",
             json_pack("{sb sb sb sb sb sb sb sb}", "heap", store_has_heap(store), "resident",
                       resident_size_end(store) > 1, "division", resident_part_end(store) > 1,
                       "wholeRun", !store_is_part(store), "frames", marked_frame_end(store) > 1,
                       "tasks", marked_task_end(store) > 1, "counters",
                       marked_counter_end(store) > 1, "locks",
                       has_property(store, PROPERTY_LOCKS)));
    add_threads(query, answer);
    return NULL;
}

const struct plot page_about = {"about", build};
