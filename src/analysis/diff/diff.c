#include "analysis/diff/pairs.h"

#include "query/overview.h"

#include <math.h>

static const struct granularity *const granularities[] = {
    &granularity_function, &granularity_own_function, &granularity_line,
    &granularity_loop,     &granularity_module,       &granularity_lock,
    &granularity_frame,    &granularity_task,         NULL,
};

static const char *const side_names[SIDE_COUNT] = {"base", "new"};

const char *diff_granularity_name(size_t index)
{
    return granularities[index] ? granularities[index]->name : NULL;
}

static void row_free(struct diff_row *row)
{
    free(row->name);
    free(row->place);
    free(row->module);
    free(row->remark);
}

static void matching_free(struct matching *matching)
{
    vector_for_each (pair, &matching->pairs) {
        free(pair->amounts[SIDE_BASE]);
        free(pair->amounts[SIDE_NEW]);
        row_free(&pair->row);
    }
    vector_free(&matching->pairs);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        series_free(&matching->series[side]);
        free(matching->pair_of_item[side]);
    }
}

static bool is_counted(const struct query_metric *metric)
{
    return metric->quality == QUALITY_EXACT || metric->quality == QUALITY_SIMULATED;
}

static struct error *check_metrics(const struct query_metric *base, const struct query_metric *new)
{
    if (strcmp(base->name, new->name) != 0)
        return error_new(
            "the base measured '%s' and the new profile '%s'; choose one with --metric", base->name,
            new->name);
    if (base->unit != new->unit)
        return error_new("the two profiles measured '%s' in different units", base->name);
    if ((base->quality == QUALITY_SIMULATED) != (new->quality == QUALITY_SIMULATED))
        return error_new("one profile simulated '%s' and the other measured it", base->name);
    return NULL;
}

static enum diff_basis basis_of_runs(const struct diff_series series[SIDE_COUNT])
{
    if (series[SIDE_BASE].runs == 1 && series[SIDE_NEW].runs == 1)
        return BASIS_SAMPLING;
    return series_overlap(&series[SIDE_BASE], &series[SIDE_NEW]) ? BASIS_RUNS_IN_TURN
                                                                 : BASIS_RUNS_APART;
}

static struct difference compare_totals(const struct matching *matching, struct amount *base,
                                        struct amount *new, enum diff_basis basis, bool is_time)
{
    struct difference total =
        difference_of(matching, (struct amount *[]){base, new}, basis, RISK_OF_TOTAL);
    if (basis == BASIS_SAMPLING && is_time && verdict_is_change(total.verdict) &&
        !exceeds_lone_run_noise(&total))
        total.verdict = VERDICT_UNCLEAR;
    return total;
}

static bool metric_is_time(const struct query_metric *metric)
{
    return metric->unit == UNIT_NANOSECONDS || metric->counts_samples;
}

static void add_totals(struct diff *diff, const struct matching *matching)
{
    const struct diff_series *base = &matching->series[SIDE_BASE],
                             *new = &matching->series[SIDE_NEW];
    AUTO_FREE struct amount *base_totals = series_totals(base), *new_totals = series_totals(new);
    diff->whole = compare_totals(matching, base_totals, new_totals, diff->basis,
                                 metric_is_time(&diff->metric));
    AUTO_FREE struct amount *base_elapsed = series_elapsed(base),
                            *new_elapsed = series_elapsed(new);
    const struct query_options *options = &base->query->options;
    bool is_filtered = options->focus || options->ignore || options->thread || options->process ||
                       query_options_select_time(options);
    diff->has_elapsed = base_elapsed && new_elapsed && !is_filtered && diff->basis != BASIS_EXACT;
    if (diff->has_elapsed)
        diff->elapsed = compare_totals(matching, base_elapsed, new_elapsed, diff->basis, true);
}

static double size_of_change(const struct difference *difference)
{
    return fabs(difference->of[SIDE_NEW].mean - difference->of[SIDE_BASE].mean);
}

static int by_change(const void *first, const void *second)
{
    const struct pair *one = *(const struct pair *const *)first,
                      *other = *(const struct pair *const *)second;
    const struct difference *a = &one->row.own, *b = &other->row.own;
    int order = COMPARE(verdict_is_change(b->verdict), verdict_is_change(a->verdict));
    order = order ? order : COMPARE(size_of_change(b), size_of_change(a));
    order = order ? order : COMPARE(other->share, one->share);
    order = order ? order : strcmp(one->row.name, other->row.name);
    return order ? order : COMPARE(one, other);
}

/* False for a function that one side could not count. */
static bool describe_pair(struct pair *pair, const struct diff *diff)
{
    const struct item *shown = pair->items[pair->items[SIDE_NEW] ? SIDE_NEW : SIDE_BASE];
    pair->row.name = xstrdup(shown->name);
    pair->row.place = shown->place ? xstrdup(shown->place) : NULL;
    pair->row.module = shown->module ? xstrdup(shown->module) : NULL;
    bool counted = true;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct item *item = pair->items[side];
        pair->row.total[side] = item                  ? item->total / (double)diff->runs[side]
                                : isnan(shown->total) ? NAN
                                                      : 0;
        counted &= !item || !item->is_uncounted;
    }
    return counted;
}

static void take_rows(struct diff *diff, struct matching *matching)
{
    AUTO(vector_free) struct VECTOR(struct pair *) order = {0};
    vector_for_each (pair, &matching->pairs)
        if (describe_pair(pair, diff))
            vector_push(&order, pair);
    vector_sort(&order, by_change);
    AUTO_FREE uint32_t *row_of_pair = xcalloc(matching->pairs.count + 1, sizeof *row_of_pair);
    vector_for_each (pair, &order) {
        vector_push(&diff->rows, (*pair)->row);
        (*pair)->row = (struct diff_row){0};
        row_of_pair[*pair - matching->pairs.items] = (uint32_t)diff->rows.count;
    }
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct diff_series *series = &matching->series[side];
        uint32_t *rows = diff->row_of_function[side] = TAKE(series->item_of_function);
        for (function_id id = 0; rows && id < function_end(series->query->store); id++)
            rows[id] = rows[id] ? row_of_pair[matching->pair_of_item[side][rows[id] - 1]] : 0;
    }
}

static void warn_of_side(struct diff *diff, const struct diff_series *series, enum side side,
                         const struct run **first)
{
    const struct store *store = series->query->store;
    bool failed = false, mixed = false;
    for (run_id id = 1; id < run_end(store); id++) {
        const struct run *run = run_at(store, id);
        if (series->index_of_run[id] == series->runs)
            continue;
        *first = *first ? *first : run;
        failed |= run->exit_status != 0;
        mixed |=
            !run->has_rank && (run->command != (*first)->command || run->label != (*first)->label);
    }
    const char *name = side_names[side];
    if (failed)
        vector_push(
            &diff->warnings,
            xformat("A run of the %s side failed, so it may not have done all its work.", name));
    if (mixed)
        vector_push(&diff->warnings, xformat("The %s side holds runs of different commands or "
                                             "labels; choose among them with --%s-run.",
                                             name, name));
    AUTO(overview_free) struct overview overview = {0};
    query_overview(series->query, &overview);
    const struct strings *lists[] = {&series->warnings, &overview.warnings};
    for (size_t i = 0; i < LENGTH(lists); i++)
        vector_for_each (warning, lists[i])
            vector_push(&diff->warnings, xformat("(%s) %s", name, *warning));
}

static void add_warnings(struct diff *diff, const struct matching *matching)
{
    const struct run *runs[SIDE_COUNT] = {0};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        warn_of_side(diff, &matching->series[side], side, &runs[side]);
    if (!runs[SIDE_BASE] || !runs[SIDE_NEW] || diff->basis == BASIS_EXACT)
        return;
    const struct store *base = matching->series[SIDE_BASE].query->store,
                       *new = matching->series[SIDE_NEW].query->store;
    const char *hosts[] = {text_at(base, runs[SIDE_BASE]->host),
                           text_at(new, runs[SIDE_NEW]->host)};
    const char *sources[] = {text_at(base, runs[SIDE_BASE]->source),
                             text_at(new, runs[SIDE_NEW]->source)};
    if (*hosts[0] && *hosts[1] && strcmp(hosts[0], hosts[1]) != 0)
        vector_push(
            &diff->warnings,
            xformat("The sides ran on different hosts, %s and %s, which may differ in speed.",
                    hosts[0], hosts[1]));
    if (strcmp(sources[0], sources[1]) != 0)
        vector_push(&diff->warnings,
                    xformat("The sides were measured in different ways, by %s and by %s.",
                            sources[0], sources[1]));
}

struct error *diff_build(struct diff *diff, const struct query *base, const struct query *new,
                         const char *granularity)
{
    *diff = (struct diff){.metric = base->metric};
    TRY(check_metrics(&base->metric, &new->metric));
    const struct granularity *const *chosen = granularities;
    while (granularity && *chosen && strcmp((*chosen)->name, granularity) != 0)
        chosen++;
    if (!*chosen)
        return error_new("profiles cannot be compared by '%s'", granularity);

    AUTO(string_map_free) struct string_map keys = {0};
    AUTO(matching_free) struct matching matching = {.granularity = *chosen};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct diff_series *series = &matching.series[side];
        series_open(series, side == SIDE_BASE ? base : new, (side == SIDE_BASE ? new : base)->store,
                    &keys);
        diff_function_names(base->store, new->store, side, &series->function_names);
        if (!(diff->runs[side] = series->runs))
            return error_new("no run of the %s side measured '%s'", side_names[side],
                             base->metric.name);
        TRY(error_wrap((*chosen)->gather(series), "the %s side", side_names[side]));
    }
    bool is_exact = is_counted(&base->metric) && is_counted(&new->metric);
    diff->basis = is_exact ? BASIS_EXACT : basis_of_runs(matching.series);
    diff->row_unit = (*chosen)->is_time ? UNIT_NANOSECONDS : base->metric.unit;
    matching.basis = (*chosen)->is_time ? basis_of_runs(matching.series) : diff->basis;
    matching.is_time = (*chosen)->is_time || metric_is_time(&base->metric);

    matching_pair_items(&matching);
    matching_judge(&matching);
    if ((*chosen == &granularity_function || *chosen == &granularity_own_function) &&
        strcmp(base->metric.name, METRIC_CALLS) != 0)
        matching_note_inlining(&matching);
    add_totals(diff, &matching);
    take_rows(diff, &matching);
    add_warnings(diff, &matching);
    return NULL;
}

void diff_free(struct diff *diff)
{
    vector_for_each (row, &diff->rows)
        row_free(row);
    vector_free(&diff->rows);
    free(diff->row_of_function[SIDE_BASE]);
    free(diff->row_of_function[SIDE_NEW]);
    strings_free(&diff->warnings);
    *diff = (struct diff){0};
}
