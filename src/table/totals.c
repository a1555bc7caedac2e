#include "table/totals.h"

#include "query/select/ranges.h"

#include <math.h>

const char *metric_quality_name(enum metric_quality quality)
{
    static const char *const names[] = {[QUALITY_SAMPLED] = "sampled",
                                        [QUALITY_EXACT] = "exact",
                                        [QUALITY_SIMULATED] = "simulated",
                                        [QUALITY_ESTIMATED] = "estimated"};
    return names[quality];
}

const char *metric_unit_name(enum metric_unit unit)
{
    return unit == UNIT_NANOSECONDS ? "us" : unit == UNIT_BYTES ? "bytes" : "count";
}

static json_t *json_of_known_text(const struct store *store, text_id text)
{
    return json_of_text(text ? text_at(store, text) : NULL);
}

static json_t *json_of_count(bool measured, uint64_t count)
{
    return json_of_number(measured ? (double)count : NAN);
}

void totals_to_summary(struct result *result, const struct query *query,
                       const struct overview *overview)
{
    const struct store *store = query->store;
    const struct run *run = overview->first_run;
    bool sampled = overview->samples || (run->frequency && !run->times_distorted);
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"source", json_of_known_text(store, run->source)},
        {"command", json_of_known_text(store, run->command)},
        {"host", json_of_known_text(store, run->host)},
        {"exit_status",
         json_of_count(overview->runs == 1 && run->has_exit_status, run->exit_status)},
        {"metric", json_of_text(query->metric.name)},
        {"metric_unit", json_of_text(metric_unit_name(query->metric.unit))},
        {"metric_quality", json_of_text(metric_quality_name(query->metric.quality))},
        {"wall_us", json_of_time(overview->wall_ns)},
        {"cpu_us", json_of_time(overview->cpu_ns)},
        {"cpu_per_wall", json_of_number(round(1e4 * overview->cpu_ns / overview->wall_ns) / 1e4)},
        {"wait_us", json_of_time(overview->wait_ns)},
        {"unsampled_us", json_of_time(overview->unsampled_ns)},
        {"runs", json_of_count(true, overview->runs)},
        {"processes", json_of_count(true, overview->processes)},
        {"threads", json_of_count(true, overview->threads)},
        {"frequency_hz", json_of_count(run->frequency, run->frequency)},
        {"rate_hz", json_of_number(round(overview->rate_hz))},
        {"samples", json_of_count(sampled, overview->samples)},
        {"lost_samples",
         json_of_count(overview->lost_samples || overview->counts_losses, overview->lost_samples)},
        {"stacks_complete", json_of_count(sampled, overview->stacks_complete)},
        {"stacks_inferred", json_of_count(sampled, overview->stacks_inferred)},
        {"stacks_truncated", json_of_count(sampled, overview->stacks_truncated)},
    };
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (json_object_get(result->summary, fields[i].key))
            json_decref(fields[i].value);
        else
            result_summary(result, fields[i].key, fields[i].value);
    vector_for_each (warning, &overview->warnings)
        result_warn(result, "%s", *warning);
}

void totals_note_sureness(struct result *result, const struct overview *overview)
{
    if (!overview->samples)
        return;
    AUTO(buffer_free) struct buffer note = {0};
    buffer_append_text(&note, number_of((double)overview->samples, "sample", "samples").text);
    if (overview->rate_hz >= 1)
        buffer_printf(&note, " at %s Hz", number_count(overview->rate_hz).text);
    if (overview->lost_samples)
        buffer_printf(&note, ", %s lost", number_count((double)overview->lost_samples).text);
    else if (overview->counts_losses)
        buffer_append_text(&note, ", none lost");
    if (overview->stacks_truncated)
        buffer_printf(&note, ", %s truncated",
                      number_count((double)overview->stacks_truncated).text);
    if (overview->stacks_inferred)
        buffer_printf(&note, ", %s with inferred callers",
                      number_count((double)overview->stacks_inferred).text);
    if (overview->stacks_complete == overview->samples && overview->counts_losses)
        buffer_append_text(&note, ", every stack whole");
    if (overview->unsampled_ns >= 0.005 * overview->cpu_ns)
        buffer_printf(&note, "; %s not sampled", number_time(overview->unsampled_ns).text);
    result_note(result, "%s. Margins are 95%% intervals.", buffer_text(&note));
}

/* Ranks run side by side, and other runs one after another. */
static double selected_wall_ns(const struct query *query)
{
    double in_turn = 0, longest_rank = 0;
    for (run_id id = 1; id < run_end(query->store); id++) {
        const struct run *run = run_at(query->store, id);
        AUTO(vector_free) struct time_ranges ranges = {0};
        query_kept_ranges(query, id, &ranges);
        double kept = 0;
        vector_for_each (range, &ranges)
            kept += (double)(LESSER(range->end_ns, run->wall_ns) -
                             LESSER(range->start_ns, run->wall_ns));
        if (run->has_rank)
            longest_rank = fmax(longest_rank, kept);
        else if (!run->times_distorted)
            in_turn += kept;
    }
    return in_turn + longest_rank;
}

void totals_of_selection(struct result *result, const struct query *query)
{
    struct query_metric metric;
    if (!query_is_narrowed(query) || !query_find_metric(query, METRIC_CPU, &metric))
        return;
    AUTO_FREE bool *seen = xcalloc(thread_end(query->store), sizeof *seen);
    struct amount cpu = {0}, amount;
    double threads = 0, wall_ns = selected_wall_ns(query);
    table_for_each (sample, sample, query->store) {
        if (query_weigh(query, &metric, sample, &amount))
            amount_add(&cpu, amount);
        if (!seen[sample->thread] && query_kept_weight(query, sample)) {
            seen[sample->thread] = true;
            threads++;
        }
    }
    result_summary(result, "selected",
                   json_pack("{so so so so}", "wall_us", json_of_time(wall_ns > 0 ? wall_ns : NAN),
                             "cpu_us", json_of_time(cpu.weight), "threads", json_of_number(threads),
                             "samples", json_of_number((double)cpu.count)));
    result_note(result, "The selection holds %s of CPU time in %s and %s.",
                number_time(cpu.weight).text, number_of(threads, "thread", "threads").text,
                number_of((double)cpu.count, "sample", "samples").text);
}
