#include "export/graph_model.h"

#include "analysis/calls/edge_totals.h"
#include "store/tables/calls/edge.h"

#include <math.h>

struct graph_builder {
    struct graph_model *model;
    const struct query *query;
    struct call_tree tree;
    struct map drawn;      /* the functions that were chosen */
    struct map arc_of_key; /* an index plus one */
};

static int by_total(const void *first, const void *second)
{
    const struct graph_node *a = first, *b = second;
    return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->function, b->function);
}

/* In a deep program the largest totals are all near main, so a function's own cost counts more. */
static int by_interest(const void *first, const void *second)
{
    const struct graph_node *a = first, *b = second;
    int order = COMPARE(b->total + 9 * b->self, a->total + 9 * a->self);
    return order ? order : by_total(a, b);
}

static int by_weight(const void *first, const void *second)
{
    const struct graph_arc *a = first, *b = second;
    return a->weight != b->weight
               ? COMPARE(b->weight, a->weight)
               : COMPARE(map_key_pair(a->caller, a->callee), map_key_pair(b->caller, b->callee));
}

/* False unless the edge is of that metric, and the query keeps it. No filter can divide an edge. */
static bool edge_caller(const struct query *query, const struct edge *edge, metric_id metric,
                        function_id *caller)
{
    if (edge->metric != metric || !edge->caller || query_is_narrowed(query))
        return false;
    AUTO(vector_free) struct frames frames = {0};
    query_location_frames(query, edge->caller, &frames);
    *caller = frames.count ? vector_last(&frames)->function : 0;
    return *caller && !query_hides(query, edge->callee);
}

static metric_id metric_of_edges(const struct query *query)
{
    return query->metric.stored[1] || query->metric.counts_samples ? 0 : query->metric.stored[0];
}

static void gather_nodes(struct graph_builder *builder)
{
    call_tree_add_edge_costs(&builder->tree, builder->query, &builder->query->metric);
    vector_for_each (group, &builder->tree.groups) {
        bool known = !isnan(group->total.weight);
        vector_push(&builder->model->nodes,
                    (struct graph_node){group->frame.function, group->self.weight,
                                        known ? group->total.weight : group->self.weight,
                                        group->frame.inlined, known});
    }
}

static void choose_nodes(struct graph_builder *builder, const struct call_graph_options *options)
{
    struct graph_model *model = builder->model;
    size_t kept = 0;
    vector_sort(&model->nodes, by_interest);
    vector_for_each (node, &model->nodes) {
        /* Without its mark, a deduced or a cut stack would pass for a fact. */
        bool is_mark = function_is_stack_mark(builder->query->store, node->function);
        if (is_mark ||
            (kept < options->node_count && node->total >= options->node_fraction * model->whole)) {
            map_insert(&builder->drawn, node->function);
            model->nodes.items[kept++] = *node;
        }
    }
    model->left_out = model->nodes.count - kept;
    model->nodes.count = kept;
    vector_sort(&model->nodes, by_total);
}

static size_t arc_index(struct graph_builder *builder, function_id caller, function_id callee,
                        bool indirect)
{
    struct map_entry *entry =
        map_insert(&builder->arc_of_key, map_key_pair(caller, callee) << 1 | indirect);
    if (!entry->value) {
        vector_push(&builder->model->arcs,
                    (struct graph_arc){.caller = caller, .callee = callee, .indirect = indirect});
        entry->value = builder->model->arcs.count;
    }
    return entry->value - 1;
}

/* What the walk knows at one depth of the tree. */
struct graph_level {
    function_id nearest; /* the deepest drawn function so far */
    bool is_drawn;
    size_t arc; /* that leads here, plus one */
};

static void add_stack_arcs(struct graph_builder *builder)
{
    const struct call_tree *tree = &builder->tree;
    AUTO(vector_free) struct VECTOR(struct graph_level) path = {0};
    AUTO(map_free) struct map times_on_path = {0};
    vector_push(&path, (struct graph_level){0});
    uint32_t depth = 0;
    for (uint32_t node = 0; (node = call_tree_next(tree, node, true, &depth));) {
        while (path.count > depth)
            map_insert(&times_on_path, path.items[--path.count].arc)->value--;
        struct graph_level above = *vector_last(&path), level = {.nearest = above.nearest};
        function_id function = call_tree_frame(tree, node)->function;
        if (map_find(&builder->drawn, function)) {
            level = (struct graph_level){.nearest = function, .is_drawn = true};
            if (above.nearest)
                level.arc = arc_index(builder, above.nearest, function, !above.is_drawn) + 1;
        }
        if (!map_insert(&times_on_path, level.arc)->value++ && level.arc)
            builder->model->arcs.items[level.arc - 1].weight +=
                tree->nodes.items[node].total.weight;
        vector_push(&path, level);
    }
}

static void add_counted_arcs(struct graph_builder *builder, metric_id metric, bool is_calls)
{
    function_id caller;
    table_for_each (edge, edge, builder->query->store) {
        if (!edge_caller(builder->query, edge, metric, &caller) ||
            !map_find(&builder->drawn, caller) || !map_find(&builder->drawn, edge->callee))
            continue;
        size_t index = arc_index(builder, caller, edge->callee, false);
        struct graph_arc *arc = &builder->model->arcs.items[index];
        *(is_calls ? &arc->calls : &arc->weight) += (double)edge->amount;
    }
}

void graph_model_build(struct graph_model *model, const struct query *query,
                       const struct call_graph_options *options)
{
    struct graph_builder builder = {.model = model, .query = query};
    query_tree(query, &query->metric, frame_key_function, NULL, &builder.tree);
    *model = (struct graph_model){.whole = call_tree_total(&builder.tree).weight};
    gather_nodes(&builder);
    choose_nodes(&builder, options);
    add_stack_arcs(&builder);
    add_counted_arcs(&builder, metric_of_edges(query), false);
    add_counted_arcs(&builder, metric_find(query->store, METRIC_CALLS), true);
    call_tree_free(&builder.tree);
    map_free(&builder.drawn);
    map_free(&builder.arc_of_key);

    size_t kept = 0;
    vector_for_each (arc, &model->arcs)
        if (arc->calls > 0 || arc->weight >= options->edge_fraction * model->whole)
            model->arcs.items[kept++] = *arc;
    model->arcs.count = kept;
    vector_sort(&model->arcs, by_weight);
}

void graph_model_free(struct graph_model *model)
{
    vector_free(&model->nodes);
    vector_free(&model->arcs);
}
