#include "table/totals.h"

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
