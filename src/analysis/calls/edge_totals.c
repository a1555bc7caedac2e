#include "analysis/calls/edge_totals.h"

#include "store/tables/calls/edge.h"
#include "store/tables/calls/uncounted.h"

#include <math.h>

static void add_count(double *counts, function_id function, double more)
{
    counts[function] = isnan(counts[function]) ? more : counts[function] + more;
}

double *query_call_counts(const struct query *query)
{
    const struct store *store = query->store;
    struct query_metric calls;
    if (!query_find_metric(query, METRIC_CALLS, &calls))
        return NULL;
    double *counts = xcalloc(function_end(store), sizeof *counts);
    for (function_id id = 0; id < function_end(store); id++)
        counts[id] = NAN;
    bool has_edges = false;
    table_for_each (edge, edge, store)
        if (edge->metric == calls.stored[0] && query_keeps_run(query, edge->run)) {
            add_count(counts, edge->callee, (double)edge->amount);
            has_edges = true;
        }
    struct amount amount;
    table_for_each (sample, sample, store)
        if (!has_edges && query_weigh(query, &calls, sample, &amount)) {
            site_id site = location_at(store, stack_at(store, sample->stack)->location)->site;
            add_count(counts, site_at(store, site)->function, amount.weight);
        }
    table_for_each (uncounted, uncounted, store)
        if (!uncounted->is_inlined && query_keeps_run(query, uncounted->run))
            counts[uncounted->function] = NAN;
    counts[0] = NAN;
    return counts;
}

void call_tree_add_called(struct call_tree *tree, const struct query *query, const double *calls)
{
    if (!calls || query->options.focus || query->options.ignore)
        return;
    /* Edges are then all that there is of the metric. */
    bool is_metric =
        !strcmp(query->metric.name, METRIC_CALLS) && !(call_tree_total(tree).weight > 0);
    for (function_id id = 1; id < function_end(query->store); id++) {
        if (isnan(calls[id]) || query_hides(query, id))
            continue;
        struct group *group = call_tree_add_group(tree, id, &(struct frame){.function = id});
        if (is_metric) {
            group->self.weight = calls[id];
            group->total.weight = NAN;
            tree->nodes.items[0].total.weight += calls[id];
        }
    }
}

struct edge_call {
    function_id ends[2]; /* the caller and the callee */
    double cost;
    site_id site;
    size_t next[2]; /* from the same caller, and to the same callee: an index plus one */
};

struct edge_calls VECTOR(struct edge_call);
struct functions VECTOR(function_id);

/* Visits what can be reached from `start`, forward (side 0) or backward, and appends each function
 * once all beyond it are done. It uses `first` up. */
static void explore(const struct edge_calls *calls, int side, size_t *first, bool *seen,
                    function_id start, struct functions *finished)
{
    if (seen[start])
        return;
    AUTO(vector_free) struct functions path = {0};
    seen[start] = true;
    vector_push(&path, start);
    while (path.count) {
        function_id at = *vector_last(&path);
        if (!first[at]) {
            vector_push(finished, path.items[--path.count]);
            continue;
        }
        const struct edge_call *call = &calls->items[first[at] - 1];
        first[at] = call->next[side];
        if (!seen[call->ends[!side]])
            vector_push(&path, call->ends[!side]);
        seen[call->ends[!side]] = true;
    }
}

/* Kosaraju's two walks. */
static bool *find_cycles(struct edge_calls *calls, function_id end)
{
    AUTO_FREE size_t *first = xcalloc(2 * (size_t)end, sizeof *first);
    AUTO_FREE bool *seen = xcalloc(2 * (size_t)end, sizeof *seen);
    for (size_t i = 0; i < calls->count; i++)
        for (size_t side = 0; side < 2; side++) {
            size_t *head = &first[side * end + calls->items[i].ends[side]];
            calls->items[i].next[side] = *head;
            *head = i + 1;
        }
    AUTO(vector_free) struct functions order = {0}, members = {0};
    for (function_id id = 1; id < end; id++)
        explore(calls, 0, first, seen, id, &order);
    bool *in_cycle = xcalloc(end, sizeof *in_cycle);
    for (size_t i = order.count; i--; members.count = 0) {
        explore(calls, 1, first + end, seen + end, order.items[i], &members);
        vector_for_each (member, &members)
            in_cycle[*member] = members.count > 1;
    }
    return in_cycle;
}

void call_tree_add_edge_costs(struct call_tree *tree, const struct query *query,
                              const struct query_metric *metric)
{
    const struct store *store = query->store;
    if (!metric->stored[0] || metric->counts_samples || strcmp(metric->name, METRIC_CALLS) == 0)
        return;
    AUTO(vector_free) struct edge_calls calls = {0};
    table_for_each (edge, edge, store) {
        function_id caller = edge->caller ? location_outer_function(store, edge->caller) : 0;
        if (edge->metric == metric->stored[0] && query_keeps_run(query, edge->run) && caller &&
            edge->callee && caller != edge->callee)
            vector_push(&calls, (struct edge_call){{caller, edge->callee},
                                                   .cost = (double)edge->amount,
                                                   .site = location_at(store, edge->caller)->site});
    }
    if (!calls.count)
        return;
    const struct query_options *options = &query->options;
    bool is_filtered = options->focus || options->ignore || options->thread || options->process;
    AUTO_FREE bool *in_cycle = find_cycles(&calls, function_end(store));
    vector_for_each (call, &calls)
        for (const struct site *site = site_at(store, call->site); site->function;
             site = site_at(store, site->inlined_at)) {
            struct frame frame = {site->function, .inlined = site->inlined_at != 0};
            if (query_hides(query, frame.function) || (frame.inlined && options->no_inline) ||
                (is_filtered && !call_tree_group(tree, frame.function)))
                continue;
            bool is_unknown = in_cycle[call->ends[0]] || is_filtered ||
                              (frame.inlined && frame.function == call->ends[0]);
            call_tree_add_group(tree, frame.function, &frame)->total.weight +=
                is_unknown ? NAN : call->cost;
        }
}
