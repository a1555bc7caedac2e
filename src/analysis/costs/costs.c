#include "analysis/costs/costs.h"

#include "analysis/costs/ratio_columns.h"
#include "query/sums/whole_tree.h"

#include <math.h>

static bool metric_is(const struct query *query, const char *name)
{
    return strcmp(query->metric.name, name) == 0;
}

static bool has_waits(const struct query *query)
{
    struct query_metric metric;
    return query_find_metric(query, METRIC_WAIT, &metric) &&
           query_find_metric(query, METRIC_CPU, &metric);
}

bool costs_need_histogram(const struct query *query, const char *name, struct query_metric *metric)
{
    return has_waits(query) && !metric_is(query, name) && query_find_metric(query, name, metric);
}

/* The stacks of which --hide left no frame get a row too, so that the shares add up. */
static void add_hidden(struct call_tree *tree)
{
    struct amount hidden = tree->nodes.items[0].self;
    if (hidden.weight > 0) {
        struct group *group = call_tree_add_group(tree, 0, &(struct frame){0});
        group->self = group->total = hidden;
    }
}

static void build_tree(struct call_tree *tree, const struct query *query,
                       const struct stack_histogram *histogram, frame_key *key, void *context)
{
    call_tree_build(tree, query, histogram, key, context);
    add_hidden(tree);
}

static void sum_functions(struct call_tree *tree, const struct query *query,
                          const struct query_metric *metric, enum sum_detail detail)
{
    query_function_sums(query, metric, detail, tree);
    add_hidden(tree);
}

static struct costs costs_empty(const struct query *query)
{
    return (struct costs){.metric_is_cpu = metric_is(query, METRIC_CPU),
                          .metric_is_wait = metric_is(query, METRIC_WAIT),
                          .has_waits = has_waits(query)};
}

void costs_of_histograms(struct costs *costs, const struct query *query,
                         struct cost_histograms histograms, frame_key *key, void *context)
{
    *costs = costs_empty(query);
    build_tree(&costs->tree, query, histograms.metric, key, context);
    if (costs->has_waits && !costs->metric_is_cpu)
        build_tree(&costs->cpu, query, histograms.cpu, key, context);
    if (costs->has_waits && !costs->metric_is_wait)
        build_tree(&costs->wait, query, histograms.wait, key, context);
}

void costs_build(struct costs *costs, const struct query *query, frame_key *key, void *context)
{
    AUTO(histogram_free) struct stack_histogram own = {0}, cpu = {0}, wait = {0};
    struct query_metric metric;
    histogram_add_query(&own, query, &query->metric);
    if (costs_need_histogram(query, METRIC_CPU, &metric))
        histogram_add_query(&cpu, query, &metric);
    if (costs_need_histogram(query, METRIC_WAIT, &metric))
        histogram_add_query(&wait, query, &metric);
    costs_of_histograms(costs, query, (struct cost_histograms){&own, &cpu, &wait}, key, context);
    ratios_build(&costs->ratios, query, key, context);
    cache_trees_build(&costs->caches, query, key, context);
}

void costs_of_functions(struct costs *costs, const struct query *query)
{
    *costs = costs_empty(query);
    struct query_metric metric;
    sum_functions(&costs->tree, query, &query->metric, SUM_AMOUNTS);
    if (costs_need_histogram(query, METRIC_CPU, &metric))
        sum_functions(&costs->cpu, query, &metric, SUM_WEIGHTS);
    if (costs_need_histogram(query, METRIC_WAIT, &metric))
        sum_functions(&costs->wait, query, &metric, SUM_WEIGHTS);
    ratios_build(&costs->ratios, query, frame_key_function, NULL);
    cache_trees_build(&costs->caches, query, frame_key_function, NULL);
}

void costs_free(struct costs *costs)
{
    call_tree_free(&costs->tree);
    call_tree_free(&costs->cpu);
    call_tree_free(&costs->wait);
    ratios_free(&costs->ratios);
    cache_trees_free(&costs->caches);
}

static int by_cost(const void *first, const void *second, void *store)
{
    const struct group *a = *(const struct group *const *)first,
                       *b = *(const struct group *const *)second;
    if (a->self.weight != b->self.weight)
        return COMPARE(b->self.weight, a->self.weight);
    int order = COMPARE(fmax(b->total.weight, 0), fmax(a->total.weight, 0));
    if (!order)
        order = strcmp(function_name(store, a->frame.function),
                       function_name(store, b->frame.function));
    if (!order)
        order = COMPARE(a->frame.function, b->frame.function);
    return order ? order : COMPARE(a, b);
}

void groups_rank(struct ranked_groups *ranked, const struct store *store,
                 const struct call_tree *tree)
{
    vector_for_each (group, &tree->groups)
        vector_push(ranked, group);
    if (ranked->count)
        qsort_r(ranked->items, ranked->count, sizeof *ranked->items, by_cost, (void *)store);
}

void cost_columns(struct result *result, const struct query *query, const struct ratios *ratios)
{
    static const struct column amounts[] = {
        {"self", "Self", .type = COLUMN_AMOUNT},
        {"self_pct", "Self %", COLUMN_SHARE, .bar = true},
        {"total", "Total", COLUMN_AMOUNT, .optional = 3},
        {"total_pct", "Total %", .type = COLUMN_SHARE},
        {"self_samples", .type = COLUMN_COUNT},
        {"total_samples", .type = COLUMN_COUNT},
    };
    bool is_cpu = metric_is(query, METRIC_CPU), is_wall = metric_is(query, METRIC_WALL);
    bool is_time = query->metric.unit == UNIT_NANOSECONDS;
    const struct column times[] = {
        {"self_cpu_us", is_cpu || !is_time ? NULL : "Self CPU", COLUMN_TIME, .optional = 6},
        {"self_wall_us", is_wall || !is_time ? NULL : "Self wall", COLUMN_TIME, .optional = 6},
        {"self_cpu_per_wall", is_time ? "Self CPU/wall" : NULL, COLUMN_REAL, .optional = 7},
        {"total_cpu_us", is_cpu || !is_time ? NULL : "Total CPU", COLUMN_TIME, .optional = 4},
        {"total_wall_us", is_wall || !is_time ? NULL : "Total wall", COLUMN_TIME, .optional = 4},
        {"total_cpu_per_wall", is_time ? "CPU/wall" : NULL, COLUMN_REAL,
         .optional = is_cpu ? 3 : 1},
    };
    result_columns(result, amounts, LENGTH(amounts));
    result_columns(result, times, LENGTH(times));
    if (!ratios)
        return;
    ratio_columns(result, ratios);
    cache_columns(result, query);
}

struct cost_times cost_times_of(const struct costs *costs, uint64_t key)
{
    static const struct group none;
    const struct group *cpu =
        call_tree_group(costs->metric_is_cpu ? &costs->tree : &costs->cpu, key);
    const struct group *wait =
        call_tree_group(costs->metric_is_wait ? &costs->tree : &costs->wait, key);
    cpu = cpu ? cpu : &none;
    wait = wait ? wait : &none;
    return (struct cost_times){cpu->self.weight, cpu->self.weight + wait->self.weight,
                               cpu->total.weight, cpu->total.weight + wait->total.weight};
}

static void time_cells(struct result *result, struct cost_times times)
{
    result_number(result, "self_cpu_us", times.self_cpu);
    result_number(result, "self_wall_us", times.self_wall);
    result_number(result, "self_cpu_per_wall", times.self_cpu / times.self_wall);
    result_number(result, "total_cpu_us", times.total_cpu);
    result_number(result, "total_wall_us", times.total_wall);
    result_number(result, "total_cpu_per_wall", times.total_cpu / times.total_wall);
}

struct row *cost_row(struct result *result, const struct costs *costs, const struct group *group)
{
    struct amount whole = call_tree_total(&costs->tree);
    struct row *row = result_row(result);
    result_number(result, "self", group->self.weight);
    result_share(result, "self_pct", amount_share(group->self, whole));
    result_number(result, "total", group->total.weight);
    result_share(result, "total_pct", amount_share(group->total, whole));
    result_number(result, "self_samples", whole.count ? (double)group->self.count : NAN);
    result_number(result, "total_samples", whole.count ? (double)group->total.count : NAN);
    if (costs->has_waits)
        time_cells(result, cost_times_of(costs, group->key));
    ratio_cells(result, &costs->ratios, group->key, false);
    cache_cells_of_key(result, &costs->caches, group->key);
    return row;
}

void function_columns(struct result *result)
{
    static const struct column columns[] = {
        {"name", "Function", .type = COLUMN_NAME},
        {"module", "Module", COLUMN_TEXT, .optional = 3},
        {"inlined", .type = COLUMN_FLAG},
    };
    result_columns(result, columns, LENGTH(columns));
}

void function_cells(struct result *result, const struct store *store, const struct frame *frame)
{
    result_text(result, "name",
                frame->function ? function_name(store, frame->function) : MARKER_HIDDEN);
    result_text(result, "module", function_module_name(store, frame->function));
    result_number(result, "inlined", frame->inlined);
    if (frame->inlined)
        vector_last(&result->rows)->suffix = xstrdup("(inlined)");
}
