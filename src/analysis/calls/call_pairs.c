#include "analysis/calls/call_pairs.h"

#include "store/tables/calls/edge.h"

#include <math.h>

static uint64_t key_of_place(void *context, const struct store *store, const struct frame *frame)
{
    (void)context;
    (void)store;
    return map_key_pair(frame->site, frame->location);
}

static struct string_key key_of_pair(const struct call_pairs *pairs, const struct frame *caller,
                                     function_id callee)
{
    return pairs->by_place ? NUMBERS_KEY(caller->site, caller->location, callee)
                           : NUMBERS_KEY(caller->function, callee);
}

const struct call_pair *call_pairs_find(const struct call_pairs *pairs,
                                        const struct call_pair *like)
{
    const struct map_entry *entry =
        string_map_find(&pairs->index_of_key, key_of_pair(pairs, &like->caller, like->callee));
    return entry ? &pairs->list.items[entry->value - 1] : NULL;
}

static size_t pair_for(struct call_pairs *pairs, const struct frame *caller, function_id callee)
{
    struct map_entry *entry =
        string_map_insert(&pairs->index_of_key, key_of_pair(pairs, caller, callee));
    if (!entry->value) {
        vector_push(&pairs->list, (struct call_pair){*caller, callee, .calls = NAN});
        entry->value = pairs->list.count;
    }
    return entry->value - 1;
}

struct call_path_step {
    function_id function;
    size_t pair; /* its index plus one */
};

static void add_stacks(const struct store *store, struct call_pairs *pairs)
{
    const struct call_tree *tree = &pairs->tree;
    AUTO_FREE uint32_t *function_depths = xcalloc(function_end(store), sizeof *function_depths);
    AUTO_FREE uint32_t *pair_depths =
        xcalloc(pairs->list.count + tree->nodes.count + 1, sizeof *pair_depths);
    AUTO(vector_free) struct VECTOR(struct call_path_step) path = {0};
    uint32_t depth = 0;
    for (uint32_t id = 0; (id = call_tree_next(tree, id, true, &depth));) {
        for (; path.count && path.count >= depth; path.count--) {
            function_depths[vector_last(&path)->function]--;
            pair_depths[vector_last(&path)->pair]--;
        }
        const struct call_node *node = &tree->nodes.items[id];
        const struct frame *frame = call_tree_frame(tree, id);
        size_t index =
            node->parent ? pair_for(pairs, call_tree_frame(tree, node->parent), frame->function) + 1
                         : 0;
        bool is_first = !function_depths[frame->function]++, is_first_pair = !pair_depths[index]++;
        vector_push(&path, (struct call_path_step){frame->function, index});
        if (!index)
            continue;
        struct call_pair *pair = &pairs->list.items[index - 1];
        pair->first_cost += is_first ? node->total.weight : 0;
        pair->cost += is_first_pair ? node->total.weight : 0;
        pair->samples += is_first_pair ? node->total.count : 0;
    }
}

/* Returns whether they carry the metric, whose stacks then have no callers. */
static bool add_edges(const struct query *query, const struct query_metric *metric,
                      struct call_pairs *pairs)
{
    metric_id calls = metric_find(query->store, METRIC_CALLS);
    AUTO(vector_free) struct frames frames = {0};
    bool any_has_cost = false;
    table_for_each (edge, edge, query->store) {
        bool has_cost = edge->metric == metric->stored[0] && !metric->counts_samples;
        if (!edge->metric || (!has_cost && edge->metric != calls) || !edge->callee ||
            !query_keeps_run(query, edge->run) || query_hides(query, edge->callee))
            continue;
        any_has_cost |= has_cost;
        frames.count = 0;
        if (edge->caller)
            query_location_frames(query, edge->caller, &frames);
        const struct frame *caller = frames.count ? vector_last(&frames) : &(struct frame){0};
        size_t index = pair_for(pairs, caller, edge->callee);
        struct call_pair *pair = &pairs->list.items[index];
        if (edge->metric == calls)
            pair->calls = fmax(pair->calls, 0) + (double)edge->amount;
        pair->cost += has_cost ? (double)edge->amount : 0;
        pair->first_cost += has_cost && caller->function != edge->callee ? (double)edge->amount : 0;
    }
    return any_has_cost;
}

void query_call_pairs(const struct query *query, const struct query_metric *metric, bool by_place,
                      struct call_pairs *pairs)
{
    *pairs = (struct call_pairs){.by_place = by_place};
    query_tree(query, metric, by_place ? key_of_place : frame_key_function, NULL, &pairs->tree);
    call_tree_sort(&pairs->tree);
    if (!add_edges(query, metric, pairs))
        add_stacks(query->store, pairs);
}

void call_pairs_free(struct call_pairs *pairs)
{
    vector_free(&pairs->list);
    string_map_free(&pairs->index_of_key);
    call_tree_free(&pairs->tree);
}
