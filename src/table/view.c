#include "table/view.h"

#include "table/totals.h"

#include <string.h>

static bool shows_intervals(const struct result *result)
{
    for (size_t i = 0; result->rows.count && i < result->columns.count; i++)
        if (result->columns.items[i].type == COLUMN_SHARE)
            return true;
    return false;
}

struct error *view_finish(const struct query *query, struct result *result)
{
    AUTO(overview_free) struct overview overview = {0};
    query_overview(query, &overview);
    totals_to_summary(result, query, &overview);
    if (shows_intervals(result))
        totals_note_sureness(result, &overview);
    if (query->options.search)
        result_search(result, query->options.search);
    return query->options.sort ? result_sort(result, query->options.sort) : NULL;
}

const char *metric_title(const struct query_metric *metric)
{
    return strcmp(metric->name, METRIC_CPU) == 0        ? "CPU time"
           : strcmp(metric->name, METRIC_WAIT) == 0     ? "waiting time"
           : strcmp(metric->name, METRIC_WALL) == 0     ? "wall time"
           : strcmp(metric->name, METRIC_CRITICAL) == 0 ? "time on the critical path"
                                                        : metric->name;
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
