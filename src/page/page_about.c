/* What was recorded, and how well: the metrics, the runs and their threads, and the totals. */
#include "analysis/costs/cache_columns.h"
#include "analysis/costs/ratios.h"
#include "base/string_map.h"
#include "base/system/install.h"
#include "import/load.h"
#include "query/overview.h"
#include "table/page/payload.h"

#include <math.h>

static json_t *known_number(bool known, double number)
{
    return json_of_number(known ? number : NAN);
}

static json_t *stored_text(const struct store *store, text_id text)
{
    return json_of_text(text ? text_at(store, text) : "");
}

static json_t *options_json(const struct query_options *options,
                            const struct import_options *import)
{
    AUTO_FREE char *slowest = options->slowest > 0 ? xformat("%g", options->slowest) : NULL;
    const char *const given[][2] = {
        {"focus", options->focus},     {"ignore", options->ignore},
        {"hide", options->hide},       {"thread", options->thread},
        {"process", options->process}, {"rank", options->rank},
        {"run", options->run},         {"time", options->time},
        {"frame", options->frame},     {"task", options->task},
        {"symbols", import->symbols},  {"sysroot", import->sysroot},
        {"slowest", slowest},          {"no-inline", options->no_inline ? "" : NULL},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < LENGTH(given); i++)
        if (given[i][1])
            json_object_set_new(object, given[i][0], json_of_text(given[i][1]));
    return object;
}

static void add_metric(json_t *metrics, struct string_map *listed, const struct payload *payload,
                       const char *name)
{
    static const char *const units[] = {"nanoseconds", "count", "bytes"};
    static const char *const qualities[] = {"sampled", "exact", "simulated", "estimated"};
    struct query_metric metric = payload->query->metric;
    if (!query_find_metric(payload->query, name, &metric) && strcmp(name, metric.name) != 0)
        return;
    if (string_map_insert(listed, TEXT_KEY(name))->value++)
        return;
    json_array_append_new(metrics,
                          json_pack("{so ss ss s[ii] sb}", "name", json_of_text(name), "unit",
                                    units[metric.unit], "quality", qualities[metric.quality],
                                    "stored", metric.stored[0], metric.stored[1], "countsSamples",
                                    metric.counts_samples));
}

static json_t *metrics_json(const struct payload *payload)
{
    static const char *const usual[] = {METRIC_CPU, METRIC_WAIT, METRIC_WALL, METRIC_SAMPLES};
    json_t *metrics = json_array();
    AUTO(string_map_free) struct string_map listed = {0};
    for (size_t i = 0; i < LENGTH(usual); i++)
        add_metric(metrics, &listed, payload, usual[i]);
    table_for_each (metric, metric, payload->store)
        add_metric(metrics, &listed, payload, text_at(payload->store, metric->name));
    return metrics;
}

static json_t *ratio_json(const struct ratio_definition *ratio, const char *above,
                          const char *below)
{
    return json_pack("{ss ss so so sb sf si}", "key", ratio->key, "title", ratio->title,
                     "numerator", json_of_text(above), "denominator", json_of_text(below),
                     "isPercent", ratio->is_percent, "poor", ratio->poor, "thinBelow",
                     RATIO_THIN_SAMPLES);
}

static void add_simulated_ratios(json_t *ratios, const struct query *query)
{
    static const struct {
        struct ratio_definition ratio;
        enum simulated above, below;
    } rates[] = {
        {{"simulated_l1d_miss_pct", "L1d miss, simulated", .is_percent = true, .poor = 10},
         SIMULATED_L1D_MISSES,
         SIMULATED_DATA_ACCESSES},
        {{"simulated_branch_miss_pct", "Branch miss, simulated", .is_percent = true, .poor = 5},
         SIMULATED_BRANCH_MISSES,
         SIMULATED_BRANCHES},
    };
    struct query_metric metrics[SIMULATED_COUNT];
    for (size_t i = 0; i < LENGTH(rates) && cache_metrics(query, metrics); i++)
        json_array_append_new(ratios, ratio_json(&rates[i].ratio, metrics[rates[i].above].name,
                                                 metrics[rates[i].below].name));
}

static json_t *ratios_json(const struct query *query)
{
    json_t *ratios = json_array();
    for (enum ratio_kind kind = 0; kind < RATIO_COUNT; kind++) {
        struct query_metric above, below;
        if (ratio_find_metrics(query, kind, &above, &below))
            json_array_append_new(ratios,
                                  ratio_json(&ratio_definitions[kind], above.name, below.name));
    }
    add_simulated_ratios(ratios, query);
    return ratios;
}

static json_t *runs_json(const struct store *store)
{
    json_t *runs = json_array();
    for (run_id id = 0; id < run_end(store); id++) {
        const struct run *run = run_at(store, id);
        json_array_append_new(
            runs,
            json_pack("{so so so so so so so so}", "command", stored_text(store, run->command),
                      "host", stored_text(store, run->host), "label",
                      stored_text(store, run->label), "source", stored_text(store, run->source),
                      "started", known_number(run->started_unix_ns, (double)run->started_unix_ns),
                      "rank", known_number(run->has_rank, run->rank), "cores",
                      known_number(run->cores, run->cores), "exitStatus",
                      known_number(run->has_exit_status, run->exit_status)));
    }
    return runs;
}

static void add_threads(struct payload *payload)
{
    const struct store *store = payload->store;
    json_t *processes = payload_set(payload, "processes", json_array());
    for (process_id id = 0; id < process_end(store); id++) {
        const struct process *process = process_at(store, id);
        json_array_append_new(processes,
                              json_pack("{so sI}", "name", stored_text(store, process->name), "pid",
                                        (json_int_t)process->pid));
    }
    json_t *threads = payload_set(payload, "threads", json_array());
    for (thread_id id = 0; id < thread_end(store); id++) {
        const struct thread *thread = thread_at(store, id);
        json_array_append_new(threads, json_pack("{so sI si si sb}", "name",
                                                 stored_text(store, thread->name), "tid",
                                                 (json_int_t)thread->tid, "process",
                                                 thread->process, "run", thread_run(store, id),
                                                 "kept", query_keeps_thread(payload->query, id)));
    }
}

static json_t *summary_json(const struct query *query)
{
    AUTO(overview_free) struct overview overview = {0};
    query_overview(query, &overview);
    bool has_times = true;
    for (run_id id = 1; id < run_end(query->store); id++)
        has_times &= !query_keeps_run(query, id) || run_at(query->store, id)->has_times;
    return json_pack(
        "{so so so so sI sI sI sI sI sb so}", "wall", json_of_number(overview.wall_ns), "cpu",
        json_of_number(overview.cpu_ns), "unsampled", json_of_number(overview.unsampled_ns), "rate",
        json_of_number(overview.rate_hz), "samples", (json_int_t)overview.samples, "lost",
        (json_int_t)overview.lost_samples, "complete", (json_int_t)overview.stacks_complete,
        "inferred", (json_int_t)overview.stacks_inferred, "truncated",
        (json_int_t)overview.stacks_truncated, "hasTimes", has_times, "warnings",
        json_of_strings(&overview.warnings));
}

static struct error *add(struct payload *payload)
{
    const struct query *query = payload->query;
    payload_set(payload, "dwell", json_string(install_version()));
    json_t *files = payload_set(payload, "files", json_array());
    for (char *const *operand = payload->request->operands; *operand; operand++)
        json_array_append_new(files, json_of_text(*operand));
    if (!json_array_size(files))
        json_array_append_new(files, json_string(DEFAULT_RECORDING));
    payload_set(payload, "options", options_json(&query->options, payload->request->import));
    payload_set(payload, "metric", json_of_text(query->metric.name));
    payload_set(payload, "metrics", metrics_json(payload));
    payload_set(payload, "ratios", ratios_json(query));
    payload_set(payload, "runs", runs_json(payload->store));
    add_threads(payload);
    payload_set(payload, "summary", summary_json(query));
    return NULL;
}

const struct page_part page_about = {.order = 10, .add = add};
