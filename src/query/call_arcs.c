#include "query/call_arcs.h"

#include "format/tables/edge.h"

#include <math.h>

static size_t arc_index(struct call_arcs *arcs, function_id caller, function_id callee)
{
    struct map_entry *entry = map_insert(&arcs->index, map_key_pair(caller, callee));
    if (!entry->value) {
        vector_push(&arcs->all, (struct call_arc){{caller, callee}, .calls = NAN});
        entry->value = arcs->all.count;
    }
    return entry->value - 1;
}

void call_arcs_add_tree(struct call_arcs *arcs, const struct call_tree *tree)
{
    AUTO(vector_free) struct VECTOR(size_t) path = {0};
    AUTO(map_free) struct map times_on_path = {0};
    uint32_t depth = 0;
    for (uint32_t at = 0; (at = call_tree_next(tree, at, true, &depth));) {
        const struct call_node *node = &tree->nodes.items[at];
        while (path.count && path.count + 2 > depth)
            map_insert(&times_on_path, path.items[--path.count])->value--;
        if (!node->parent)
            continue;
        size_t arc = arc_index(arcs, call_tree_frame(tree, node->parent)->function,
                               call_tree_frame(tree, at)->function);
        if (!map_insert(&times_on_path, arc)->value++)
            amount_add(&arcs->all.items[arc].cost, node->total);
        vector_push(&path, arc);
    }
}

void call_arcs_add_edges(struct call_arcs *arcs, const struct query *query)
{
    const struct query_options *options = &query->options;
    metric_id calls = metric_find(query->store, METRIC_CALLS);
    bool is_filtered = options->focus || options->ignore || options->thread || options->process;
    AUTO(vector_free) struct frames frames = {0};
    table_for_each (edge, edge, query->store) {
        bool is_cost = edge->metric == query->metric.stored[0] && !query->metric.counts_samples &&
                       !is_filtered;
        if (!edge->metric || (edge->metric != calls && !is_cost) || !edge->callee ||
            !query_keeps_run(query, edge->run) || query_hides(query, edge->callee))
            continue;
        frames.count = 0;
        query_location_frames(query, edge->caller, &frames);
        size_t index =
            arc_index(arcs, frames.count ? vector_last(&frames)->function : 0, edge->callee);
        struct call_arc *arc = &arcs->all.items[index];
        if (edge->metric == calls)
            arc->calls = fmax(arc->calls, 0) + (double)edge->amount;
        else
            arc->cost.weight += (double)edge->amount;
    }
}

const struct call_arc *call_arcs_find(const struct call_arcs *arcs, function_id caller,
                                      function_id callee)
{
    uint64_t index = map_value(&arcs->index, map_key_pair(caller, callee));
    return index ? &arcs->all.items[index - 1] : NULL;
}

void call_arcs_free(struct call_arcs *arcs)
{
    vector_free(&arcs->all);
    map_free(&arcs->index);
}
