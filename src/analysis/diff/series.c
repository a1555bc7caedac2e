#include "analysis/diff/series.h"

#include "base/clock.h"
#include "store/tables/calls/edge.h"

#include <math.h>

static bool is_whole(const struct run *run)
{
    return run->finished || !run->frequency;
}

static void choose_runs(struct diff_series *series, bool *chosen)
{
    const struct store *store = series->query->store;
    bool any_whole = false, any_cut = false;
    for (run_id id = 1; id < run_end(store); id++) {
        chosen[id] &= query_keeps_run(series->query, id);
        *(is_whole(run_at(store, id)) ? &any_whole : &any_cut) |= chosen[id];
    }
    for (run_id id = 1; any_whole && id < run_end(store); id++)
        chosen[id] &= is_whole(run_at(store, id));
    if (any_whole && any_cut)
        vector_push(&series->warnings, xstrdup("A run whose recording was cut short is left out."));
}

/* The n-th run of each rank belongs to the n-th job. */
static void number_runs(struct diff_series *series)
{
    const struct store *store = series->query->store;
    AUTO_FREE bool *chosen = query_runs_with_metric(series->query);
    choose_runs(series, chosen);
    AUTO(map_free) struct map runs_of_rank = {0}, jobs = {0};
    series->index_of_run = xcalloc(run_end(store), sizeof *series->index_of_run);
    for (run_id id = 1; id < run_end(store); id++) {
        const struct run *run = run_at(store, id);
        if (!chosen[id])
            continue;
        uint64_t job =
            run->has_rank ? map_insert(&runs_of_rank, run->rank)->value++ : map_key_pair(1, id);
        if (!map_find(&jobs, job))
            map_insert(&jobs, job)->value = series->runs++;
        series->index_of_run[id] = (uint32_t)map_value(&jobs, job);
    }
    chosen[0] = false;
    for (run_id id = 0; id < run_end(store); id++)
        if (!chosen[id])
            series->index_of_run[id] = (uint32_t)series->runs;
}

struct amount series_wait_amount(const struct diff_series *series, double wait_ns)
{
    return amount_of(wait_ns, (uint64_t)ceil(wait_ns / series->period_ns));
}

static void reweigh_waits(const struct diff_series *series, struct stack_histogram *histogram)
{
    histogram->total = (struct amount){0};
    vector_for_each (entry, &histogram->entries) {
        entry->amount = series_wait_amount(series, entry->amount.weight);
        amount_add(&histogram->total, entry->amount);
    }
}

void series_open(struct diff_series *series, const struct query *query, const struct store *other,
                 struct string_map *keys)
{
    const struct store *store = query->store;
    *series = (struct diff_series){.query = query, .other = other, .keys = keys};
    number_runs(series);
    series->index_of_thread = xcalloc(thread_end(store), sizeof *series->index_of_thread);
    for (thread_id id = 0; id < thread_end(store); id++)
        series->index_of_thread[id] = series->index_of_run[thread_run(store, id)];
    histograms_split(&series->histograms, query, &query->metric, series->index_of_thread,
                     series->runs + 1);
    series->period_ns = MILLISECOND;
    table_for_each (run, run, store)
        if (run->frequency)
            series->period_ns = fmax(series->period_ns, (double)SECOND / run->frequency);
    if (!strcmp(query->metric.name, METRIC_WAIT) || !strcmp(query->metric.name, METRIC_WALL) ||
        !strcmp(query->metric.name, METRIC_CRITICAL))
        vector_for_each (histogram, &series->histograms)
            reweigh_waits(series, histogram);
}

void series_free(struct diff_series *series)
{
    vector_for_each (item, &series->items) {
        free(item->name);
        free(item->place);
        free(item->amounts);
    }
    vector_free(&series->items);
    map_free(&series->item_of_identity);
    map_free(&series->line_texts);
    histograms_free(&series->histograms);
    strings_free(&series->warnings);
    strings_free(&series->function_names);
    free(series->item_of_function);
    free(series->index_of_run);
    free(series->index_of_thread);
}

struct item *series_item(struct diff_series *series, uint64_t identity)
{
    struct map_entry *entry = map_insert(&series->item_of_identity, identity);
    if (!entry->value) {
        vector_push(&series->items,
                    (struct item){.keys = {identity},
                                  .total = NAN,
                                  .amounts = xcalloc(series->runs + 1, sizeof(struct amount))});
        entry->value = series->items.count;
    }
    return &series->items.items[entry->value - 1];
}

uint64_t series_key(const struct diff_series *series, uint64_t number, const char *text)
{
    return string_map_intern(series->keys, TEXT_KEY(text, number));
}

void series_add_frames(struct diff_series *series, frame_key *key)
{
    for (size_t run = 0; run < series->runs; run++) {
        AUTO(call_tree_free) struct call_tree tree = {0};
        call_tree_build(&tree, series->query, &series->histograms.items[run], key, series);
        vector_for_each (group, &tree.groups) {
            struct item *item = &series->items.items[group->key - 1];
            item->amounts[run] = group->self;
            item->total = fmax(item->total, 0) + group->total.weight;
        }
    }
}

/* Sums the edges of calls, where there are any. */
static bool count_calls(const struct diff_series *series, struct amount *totals)
{
    bool counted = false;
    table_for_each (edge, edge, series->query->store)
        if (edge->metric == series->query->metric.stored[0]) {
            totals[series->index_of_run[edge->run]].weight += (double)edge->amount;
            counted = true;
        }
    return counted;
}

struct amount *series_totals(const struct diff_series *series)
{
    const struct query *query = series->query;
    struct amount *totals = xcalloc(series->runs + 1, sizeof *totals);
    if (!strcmp(query->metric.name, METRIC_CALLS) && count_calls(series, totals))
        return totals;
    for (size_t run = 0; run < series->runs; run++)
        totals[run] = series->histograms.items[run].total;
    return totals;
}

struct amount *series_elapsed(const struct diff_series *series)
{
    const struct store *store = series->query->store;
    AUTO_FREE struct amount *elapsed = xcalloc(series->runs, sizeof *elapsed);
    for (run_id id = 1; id < run_end(store); id++) {
        const struct run *run = run_at(store, id);
        size_t index = series->index_of_run[id];
        if (index == series->runs)
            continue;
        if (!run->wall_ns || !run->has_exit_status || run->times_distorted || run->paused_ns)
            return NULL;
        elapsed[index].weight = fmax(elapsed[index].weight, (double)run->wall_ns);
    }
    return TAKE(elapsed);
}

static bool begins_before_last_of(const struct diff_series *one, const struct diff_series *other)
{
    uint64_t bounds[2] = {UINT64_MAX, 0};
    for (int i = 0; i < 2; i++) {
        const struct diff_series *series = i ? other : one;
        for (run_id id = 1; id < run_end(series->query->store); id++) {
            uint64_t start = run_at(series->query->store, id)->started_unix_ns;
            if (series->index_of_run[id] < series->runs)
                bounds[i] = i ? GREATER(bounds[i], start) : LESSER(bounds[i], start);
        }
    }
    return bounds[0] < bounds[1];
}

bool series_overlap(const struct diff_series *one, const struct diff_series *other)
{
    return begins_before_last_of(one, other) && begins_before_last_of(other, one);
}
