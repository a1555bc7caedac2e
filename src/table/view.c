#include "table/view.h"

#include "query/heap/metrics.h"
#include "query/overlay.h"
#include "table/totals.h"

#include <string.h>

static bool shows_intervals(const struct result *result)
{
    for (size_t i = 0; result->rows.count && i < result->columns.count; i++)
        if (result->columns.items[i].type == COLUMN_SHARE)
            return true;
    return false;
}

/* Memory that is held at a moment does not add up over runs as time does. */
static void warn_of_sum(const struct query *query, struct result *result)
{
    const struct derived_metric *metric = query_derived_metric(query);
    if (!metric || !metric->is_level || metric->runs.count < 2)
        return;
    const char *what = run_at(query->store, *metric->runs.items)->has_rank ? "rank" : "run";
    result_warn(result, "The amounts are sums over %zu %ss. Choose one with --%s.",
                metric->runs.count, what, what);
}

struct error *view_finish(const struct query *query, struct result *result)
{
    AUTO(overview_free) struct overview overview = {0};
    query_overview(query, &overview);
    /* A view whose shares rest on other samples than the metric's has said so itself. */
    bool has_own_samples = json_object_get(result->summary, "samples");
    while (has_own_samples && overview.warnings.count > overview.recorded_warnings)
        free(overview.warnings.items[--overview.warnings.count]);
    totals_to_summary(result, query, &overview);
    if (shows_intervals(result) && !has_own_samples)
        totals_note_sureness(result, &overview);
    warn_of_sum(query, result);
    if (query->options.search)
        result_search(result, query->options.search);
    return query->options.sort ? result_sort(result, query->options.sort) : NULL;
}

const char *metric_title(const struct query_metric *metric)
{
    static const char *const titles[][2] = {
        {METRIC_CPU, "CPU time"},
        {METRIC_WAIT, "waiting time"},
        {METRIC_WALL, "wall time"},
        {METRIC_CRITICAL, "time on the critical path"},
        {METRIC_ALLOCATED, "allocated memory"},
        {METRIC_PEAK, "peak heap"},
        {METRIC_LIVE, "live heap"},
        {METRIC_LIVE_BLOCKS, "live blocks"},
        {METRIC_RESIDENT, "resident memory"},
    };
    for (size_t i = 0; i < LENGTH(titles); i++)
        if (!strcmp(metric->name, titles[i][0]))
            return titles[i][1];
    return metric->name;
}

void view_title(struct result *result, const char *what, const struct query_metric *metric,
                struct amount total)
{
    AUTO(buffer_free) struct buffer title = {0};
    buffer_printf(&title, "%s by %s: %s", what, metric_title(metric),
                  number_amount(total.weight, metric->unit).text);
    if (total.count && !metric->counts_samples)
        buffer_printf(&title, " in %s", number_of((double)total.count, "sample", "samples").text);
    if (metric->quality != QUALITY_SAMPLED)
        buffer_printf(&title, " (%s)", metric_quality_name(metric->quality));
    result_title(result, "%s", buffer_text(&title));
}
