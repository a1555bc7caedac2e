/* Each function with its callers and callees. People get those as rows under it, and programs as
 * two lists in its row. */
#include "analysis/calls/call_pairs.h"
#include "analysis/calls/edge_totals.h"
#include "analysis/costs/costs.h"
#include "query/select/function_choice.h"
#include "table/view.h"

#include <math.h>

enum {
    TEXT_FUNCTIONS = 25,
    TEXT_ARCS = 6, /* at each end of a function */
};

enum arc_end {
    ARC_CALLER,
    ARC_CALLEE,
};

struct call_graph_view {
    const struct query *query;
    struct result *result;
    struct costs costs;
    struct call_pairs arcs, cpu_arcs, wall_arcs;
    struct VECTOR(const struct call_pair *) by_end[2]; /* by that end's function, then by weight */
    size_t *first_of[2];                               /* in those, by function */
    double *calls;
};

static void graph_free(struct call_graph_view *graph)
{
    costs_free(&graph->costs);
    call_pairs_free(&graph->arcs);
    call_pairs_free(&graph->cpu_arcs);
    call_pairs_free(&graph->wall_arcs);
    for (int end = 0; end < 2; end++) {
        vector_free(&graph->by_end[end]);
        free(graph->first_of[end]);
    }
    free(graph->calls);
}

static function_id function_at_end(const struct call_pair *arc, enum arc_end end)
{
    return end == ARC_CALLER ? arc->caller.function : arc->callee;
}

static int by_end(const void *first, const void *second, void *context)
{
    const struct call_pair *a = *(const struct call_pair *const *)first,
                           *b = *(const struct call_pair *const *)second;
    enum arc_end end = *(enum arc_end *)context;
    int order = COMPARE(function_at_end(a, end), function_at_end(b, end));
    order = order ? order : COMPARE(b->cost, a->cost);
    order = order ? order : COMPARE(fmax(b->calls, 0), fmax(a->calls, 0));
    return order ? order : COMPARE(a, b);
}

static void index_arcs(struct call_graph_view *graph, enum arc_end end)
{
    function_id functions = function_end(graph->query->store);
    size_t *first = graph->first_of[end] = xcalloc((size_t)functions + 1, sizeof *first);
    vector_for_each (arc, &graph->arcs.list) {
        vector_push(&graph->by_end[end], arc);
        first[function_at_end(arc, end) + 1]++;
    }
    for (function_id id = 0; id < functions; id++)
        first[id + 1] += first[id];
    if (graph->arcs.list.count)
        qsort_r(graph->by_end[end].items, graph->arcs.list.count, sizeof(void *), by_end, &end);
}

static void gather(struct call_graph_view *graph)
{
    const struct query *query = graph->query;
    struct costs *costs = &graph->costs;
    costs_build(costs, query, frame_key_function, NULL);
    query_call_pairs(query, &query->metric, false, &graph->arcs);
    struct query_metric metric;
    if (costs->has_waits && query_find_metric(query, METRIC_CPU, &metric))
        query_call_pairs(query, &metric, false, &graph->cpu_arcs);
    if (costs->has_waits && query_find_metric(query, METRIC_WALL, &metric))
        query_call_pairs(query, &metric, false, &graph->wall_arcs);
    call_tree_add_edge_costs(&costs->tree, query, &query->metric);
    graph->calls = query_call_counts(query);
    call_tree_add_called(&costs->tree, query, graph->calls);
    index_arcs(graph, ARC_CALLER);
    index_arcs(graph, ARC_CALLEE);
}

static void add_columns(const struct call_graph_view *graph)
{
    const struct costs *costs = &graph->costs;
    bool is_wall = !strcmp(graph->query->metric.name, METRIC_WALL);
    const struct column columns[] =
        {
            {"total", "Total", .type = COLUMN_AMOUNT},
            {"total_pct", "Share", .type = COLUMN_SHARE},
            {"self", "Self", COLUMN_AMOUNT, .optional = 1},
            {"total_cpu_us", costs->metric_is_cpu ? NULL : "CPU", COLUMN_TIME, .optional = 2},
            {"total_wall_us", is_wall ? NULL : "Wall", COLUMN_TIME, .optional = 2},
            {"calls", "Calls", .type = COLUMN_COUNT},
            {"calls_out", "Calls out", COLUMN_COUNT, .optional = 3},
        },
                        lists[] = {{"callers", .type = COLUMN_JSON},
                                   {"callees", .type = COLUMN_JSON}};
    result_columns(graph->result, columns, LENGTH(columns));
    function_columns(graph->result);
    result_columns(graph->result, lists, LENGTH(lists));
}

static const char *name_at(const struct call_graph_view *graph, const struct call_pair *arc,
                           enum arc_end end)
{
    return function_at_end(arc, end) ? function_name(graph->query->store, function_at_end(arc, end))
                                     : MARKER_UNKNOWN;
}

/* NAN without waits. */
static double arc_time(const struct call_graph_view *graph, const struct call_pairs *arcs,
                       const struct call_pair *arc)
{
    const struct call_pair *own = call_pairs_find(arcs, arc);
    return own ? own->cost : graph->costs.has_waits ? 0 : NAN;
}

/* `own` is the end at which the function stands. */
static json_t *list_arcs(const struct call_graph_view *graph, function_id function,
                         enum arc_end own)
{
    json_t *list = json_array();
    bool is_time = graph->result->unit == UNIT_NANOSECONDS;
    for (size_t i = graph->first_of[own][function]; i < graph->first_of[own][function + 1]; i++) {
        const struct call_pair *arc = graph->by_end[own].items[i];
        json_array_append_new(
            list, json_pack("{sosososo}", "name", json_of_text(name_at(graph, arc, !own)),
                            is_time ? "total_us" : "total",
                            (is_time ? json_of_time : json_of_number)(arc->cost), "total_wall_us",
                            json_of_time(arc_time(graph, &graph->wall_arcs, arc)), "calls",
                            json_of_number(arc->calls)));
    }
    return list;
}

static void add_arc_rows(const struct call_graph_view *graph, function_id function,
                         enum arc_end own)
{
    struct result *result = graph->result;
    size_t first = graph->first_of[own][function],
           count = graph->first_of[own][function + 1] - first;
    size_t shown =
        graph->query->options.limit || graph->query->options.from || count == TEXT_ARCS + 1
            ? count
            : LESSER(count, TEXT_ARCS);
    for (size_t i = 0; i < shown; i++) {
        const struct call_pair *arc = graph->by_end[own].items[first + i];
        AUTO_FREE char *name =
            xformat("%s %s", own == ARC_CALLEE ? "from" : "to", name_at(graph, arc, !own));
        result_row(result)->depth = 1;
        result_number(result, "total", arc->cost);
        result_number(result, "total_cpu_us", arc_time(graph, &graph->cpu_arcs, arc));
        result_number(result, "total_wall_us", arc_time(graph, &graph->wall_arcs, arc));
        result_number(result, "calls", arc->calls);
        result_text(result, "name", name);
    }
    if (shown < count) {
        AUTO_FREE char *more =
            xformat("%s %zu more", own == ARC_CALLEE ? "from" : "to", count - shown);
        struct row *row = result_row(result);
        row->depth = 1;
        row->tone = TONE_FAINT;
        result_text(result, "name", more);
    }
}

static double calls_out_of(const struct call_graph_view *graph, function_id function)
{
    double calls = graph->calls && !isnan(graph->calls[function]) ? 0 : NAN;
    for (size_t i = graph->first_of[ARC_CALLER][function];
         i < graph->first_of[ARC_CALLER][function + 1]; i++)
        if (!isnan(graph->by_end[ARC_CALLER].items[i]->calls))
            calls = fmax(calls, 0) + graph->by_end[ARC_CALLER].items[i]->calls;
    return calls;
}

static void add_function(const struct call_graph_view *graph, const struct group *group)
{
    struct result *result = graph->result;
    function_id function = group->frame.function;
    result_row(result)->tone = TONE_STRONG;
    result_number(result, "total", group->total.weight);
    result_share(result, "total_pct",
                 amount_share(group->total, call_tree_total(&graph->costs.tree)));
    result_number(result, "self", group->self.weight);
    if (graph->costs.has_waits) {
        struct cost_times times = cost_times_of(&graph->costs, group->key);
        result_number(result, "total_cpu_us", times.total_cpu);
        result_number(result, "total_wall_us", times.total_wall);
    }
    result_number(result, "calls", graph->calls ? graph->calls[function] : NAN);
    result_number(result, "calls_out", calls_out_of(graph, function));
    function_cells(result, graph->query->store, &group->frame);
    if (function && graph->query->options.all_rows) {
        result_json(result, "callers", list_arcs(graph, function, ARC_CALLEE));
        result_json(result, "callees", list_arcs(graph, function, ARC_CALLER));
    } else if (function) {
        add_arc_rows(graph, function, ARC_CALLEE);
        add_arc_rows(graph, function, ARC_CALLER);
    }
}

/* Around a cycle of edges the total is not known, and the function's own cost stands for it. */
static int by_total(const void *first, const void *second)
{
    const struct group *a = *(const struct group *const *)first,
                       *b = *(const struct group *const *)second;
    int order =
        COMPARE(fmax(b->total.weight, b->self.weight), fmax(a->total.weight, a->self.weight));
    return order ? order : COMPARE(a, b);
}

static struct error *build(const struct query *query, struct result *result)
{
    AUTO(graph_free) struct call_graph_view graph = {query, .result = result};
    gather(&graph);
    add_columns(&graph);
    AUTO(vector_free) struct ranked_groups ranked = {0};
    AUTO_FREE bool *chosen = xcalloc(function_end(query->store), sizeof *chosen);
    if (query->options.from)
        TRY(choose_starting_functions(query->store, query->options.from, chosen));
    vector_for_each (group, &graph.costs.tree.groups)
        if (!query->options.from || chosen[group->frame.function])
            vector_push(&ranked, group);
    vector_sort(&ranked, by_total);
    size_t most = query->options.all_rows ? SIZE_MAX
                  : query->options.limit  ? (size_t)query->options.limit
                                          : TEXT_FUNCTIONS;
    result->is_tree = result->limits_itself = !query->options.all_rows;
    for (size_t i = 0; i < LESSER(ranked.count, most); i++)
        add_function(&graph, ranked.items[i]);
    if (ranked.count > most)
        result_note(result, "%zu more functions are not shown; --limit N shows N.",
                    ranked.count - most);
    view_title(result, "Callers and callees", &query->metric, call_tree_total(&graph.costs.tree));
    return NULL;
}

const struct view view_graph = {
    .name = "graph",
    .summary = "Each function with its callers and its callees",
    .needs = NEEDS_SUMS,
    .build = build,
};
