#include "report/view.h"

#include "report/totals.h"

#include <string.h>

#define ENTRY(name) extern const struct view view_##name;
#include "views.inc"
#undef ENTRY

const struct view *const views[] = {
#define ENTRY(name) &view_##name,
#include "views.inc"
    NULL,
};

const char *view_name(size_t index)
{
    return views[index] ? views[index]->name : NULL;
}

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
    return query->options.sort ? result_sort(result, query->options.sort) : NULL;
}

static const struct view *view_named(const char *name)
{
    const struct view *const *view = views;
    while (*view && strcmp((*view)->name, name ? name : view_functions.name) != 0)
        view++;
    return *view;
}

bool view_needs_no_times(const char *name, const struct query_options *options)
{
    static const struct view *const sums[] = {
        &view_functions, &view_tree,    &view_callers,   &view_graph, &view_lines,
        &view_modules,   &view_threads, &view_processes, &view_loops, &view_blocks};
    for (size_t i = 0; i < LENGTH(sums); i++)
        if (sums[i] == view_named(name))
            return !query_options_select_time(options);
    return false;
}

struct error *view_build(const char *name, const struct query *query, struct result *result)
{
    const struct view *view = view_named(name);
    if (!view)
        return error_new("there is no view '%s'", name);
    result->unit = query->metric.unit;
    TRY(view->build(query, result));
    if (!result->rows.count && !result->sections.count && query_is_narrowed(query))
        result_warn(result, "Nothing in this profile passes the filters.");
    return view_finish(query, result);
}

const char *metric_title(const struct query_metric *metric)
{
    return strcmp(metric->name, METRIC_CPU) == 0    ? "CPU time"
           : strcmp(metric->name, METRIC_WAIT) == 0 ? "waiting time"
           : strcmp(metric->name, METRIC_WALL) == 0 ? "wall time"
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
