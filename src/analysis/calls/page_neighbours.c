/* Who calls a chain of functions, or what it calls. `path` holds their ids, from the function that
 * was asked about outwards. The chain may lie anywhere on a stack, which counts once for each
 * neighbour, so a chain of one gives the rows of --view graph. With `lanes`, that many of the
 * largest neighbours have their own too. */
#include "analysis/calls/call_pairs.h"
#include "store/tables/calls/edge.h"
#include "table/page/plot.h"

#include <math.h>

struct neighbour {
    function_id function;
    double total, calls;
};

struct neighbours VECTOR(struct neighbour);

static int largest_first(const void *left, const void *right)
{
    const struct neighbour *a = left, *b = right;
    return a->total != b->total ? COMPARE(b->total, a->total)
                                : COMPARE(fmax(b->calls, 0), fmax(a->calls, 0));
}

/* The neighbour's node, if the chain and a neighbour end at this one; otherwise 0. */
static uint32_t neighbour_at(const struct call_tree *tree, uint32_t node,
                             const struct plot_path *chain, bool upward)
{
    uint32_t at = upward ? node : tree->nodes.items[node].parent;
    for (size_t i = 0; i < chain->count; i++, at = tree->nodes.items[at].parent)
        if (!at ||
            call_tree_frame(tree, at)->function != chain->items[upward ? i : chain->count - 1 - i])
            return 0;
    return upward ? at : node;
}

static void from_stacks(const struct call_tree *tree, const struct plot_path *chain, bool upward,
                        struct neighbours *list)
{
    AUTO_FREE double *totals = xcalloc(tree->groups.count, sizeof *totals);
    /* The counted call that each node lies below, and for such a call its neighbour. */
    AUTO_FREE uint32_t *counted = xcalloc(tree->nodes.count, sizeof *counted);
    AUTO_FREE uint32_t *group_of = xcalloc(tree->nodes.count, sizeof *group_of);
    const struct call_node *nodes = tree->nodes.items;
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        uint32_t neighbour = neighbour_at(tree, node, chain, upward);
        uint32_t outer = counted[node] = counted[nodes[node].parent];
        while (neighbour && outer && group_of[outer] != nodes[neighbour].group)
            outer = counted[nodes[outer].parent];
        if (!neighbour || outer)
            continue;
        counted[node] = node;
        group_of[node] = nodes[neighbour].group;
        totals[group_of[node]] += nodes[node].total.weight;
    }
    for (size_t i = 0; i < tree->groups.count; i++)
        if (totals[i] > 0)
            vector_push(list,
                        (struct neighbour){tree->groups.items[i].frame.function, totals[i], NAN});
}

static void from_pairs(const struct call_pairs *pairs, function_id function, bool upward,
                       struct neighbours *list)
{
    vector_for_each (pair, &pairs->list)
        if ((upward ? pair->callee : pair->caller.function) == function && pair->caller.function)
            vector_push(list, (struct neighbour){upward ? pair->caller.function : pair->callee,
                                                 pair->cost, pair->calls});
}

static json_t *side_json(const struct call_pairs *pairs, struct plot_path *chain, bool upward,
                         size_t further)
{
    AUTO(vector_free) struct neighbours list = {0};
    if (chain->count == 1 && pairs->list.count)
        from_pairs(pairs, chain->items[0], upward, &list);
    else
        from_stacks(&pairs->tree, chain, upward, &list);
    vector_sort(&list, largest_first);
    json_t *side = json_array();
    for (size_t i = 0; i < list.count; i++) {
        const struct neighbour *each = &list.items[i];
        vector_push(chain, each->function);
        json_array_append_new(
            side,
            json_pack("{si so so so}", "id", each->function, "total", json_of_number(each->total),
                      "calls", json_of_number(each->calls), "further",
                      i < further ? side_json(pairs, chain, upward, 0) : json_array()));
        chain->count--;
    }
    return side;
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    const struct query *query = request->query;
    AUTO(vector_free) struct plot_path chain = {0};
    plot_path(request, &chain);
    if (!chain.count)
        return error_new("which function?");
    AUTO(call_pairs_free) struct call_pairs pairs = {0};
    if (edge_end(query->store) > 1)
        query_call_pairs(query, &query->metric, false, &pairs);
    else
        query_tree(query, &query->metric, frame_key_function, NULL, &pairs.tree);
    json_put(answer, "callers", side_json(&pairs, &chain, true, (size_t)request->lanes));
    json_put(answer, "callees", side_json(&pairs, &chain, false, (size_t)request->lanes));
    return NULL;
}

const struct plot page_neighbours = {"neighbours", build};
