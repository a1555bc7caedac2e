/* Who calls a chain of functions, or what it calls. `path` holds their ids, from the function that
 * was asked about outwards. The chain may lie anywhere on a stack, which counts once for each
 * neighbour, so a chain of one gives the rows of --view graph. With `lanes`, that many of the
 * largest neighbours have their own too. */
#include "analysis/calls/call_pairs.h"
#include "query/sums/whole_tree.h"
#include "store/profile/labels.h"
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

/* A node of the tree, with what a pass needs of it side by side. */
struct call {
    uint32_t node, parent; /* `parent` is an index among the calls */
    function_id function;
    /* During a pass: the counted call that it lies below, and for such a call its neighbour. */
    uint32_t counted;
    function_id neighbour;
};

struct calls VECTOR(struct call);

/* The function's calls, what lies within `reach` below them, and all that lies above. */
static void gather_calls(const struct call_tree *tree, function_id function, size_t reach,
                         struct calls *calls)
{
    const struct call_node *nodes = tree->nodes.items;
    AUTO_FREE uint32_t *place =
        xcalloc(tree->nodes.count, sizeof *place); /* at first, what is left of the reach */
    for (uint32_t id = 1; id < tree->nodes.count; id++)
        place[id] = call_tree_frame(tree, id)->function == function
                        ? (uint32_t)reach + 1
                        : GREATER(place[nodes[id].parent], 1) - 1;
    for (size_t id = tree->nodes.count - 1; id; id--)
        if (place[id])
            place[nodes[id].parent] = 1;
    place[0] = 0;
    vector_push(calls, (struct call){0});
    for (uint32_t id = 1; id < tree->nodes.count; id++)
        if (place[id]) {
            place[id] = (uint32_t)calls->count;
            vector_push(calls, (struct call){id, place[nodes[id].parent],
                                             call_tree_frame(tree, id)->function, 0, 0});
        }
}

/* The neighbour, if the chain and a neighbour end at this call; otherwise 0. */
static function_id neighbour_at(const struct call *calls, uint32_t call,
                                const struct plot_path *chain, bool upward)
{
    uint32_t at = upward ? call : calls[call].parent;
    for (size_t i = 0; i < chain->count; i++, at = calls[at].parent)
        if (!at || calls[at].function != chain->items[upward ? i : chain->count - 1 - i])
            return 0;
    return calls[upward ? at : call].function;
}

static void from_stacks(const struct call_tree *tree, struct calls *all,
                        const struct plot_path *chain, bool upward, struct neighbours *list)
{
    AUTO(map_free) struct map index = {0};
    struct call *calls = all->items;
    for (uint32_t at = 1; at < all->count; at++) {
        function_id neighbour = neighbour_at(calls, at, chain, upward);
        uint32_t outer = calls[at].counted = calls[calls[at].parent].counted;
        while (neighbour && outer && calls[outer].neighbour != neighbour)
            outer = calls[calls[outer].parent].counted;
        if (!neighbour || outer)
            continue;
        calls[at].counted = at;
        calls[at].neighbour = neighbour;
        struct map_entry *entry = map_insert(&index, neighbour);
        if (!entry->value) {
            vector_push(list, (struct neighbour){neighbour, 0, NAN});
            entry->value = list->count;
        }
        list->items[entry->value - 1].total += tree->nodes.items[calls[at].node].total.weight;
    }
}

/* The page knows functions by name, and a few libraries share some. The first stands for all. */
static void join_namesakes(const struct store *store, struct call_pairs *pairs)
{
    AUTO(map_free) struct map first = {0};
    for (function_id id = function_end(store) - 1; id; id--)
        map_insert(&first, function_label(store, id))->value = id;
    vector_for_each (group, &pairs->tree.groups)
        group->frame.function =
            (function_id)map_value(&first, function_label(store, group->frame.function));
    vector_for_each (pair, &pairs->list) {
        pair->caller.function =
            (function_id)map_value(&first, function_label(store, pair->caller.function));
        pair->callee = (function_id)map_value(&first, function_label(store, pair->callee));
    }
}

static void from_pairs(const struct call_pairs *pairs, function_id function, bool upward,
                       struct neighbours *list)
{
    vector_for_each (pair, &pairs->list)
        if ((upward ? pair->callee : pair->caller.function) == function && pair->caller.function)
            vector_push(list, (struct neighbour){upward ? pair->caller.function : pair->callee,
                                                 pair->cost, pair->calls});
}

static json_t *side_json(const struct call_pairs *pairs, struct calls *calls,
                         struct plot_path *chain, bool upward, size_t further)
{
    AUTO(vector_free) struct neighbours list = {0};
    if (chain->count == 1 && pairs->list.count)
        from_pairs(pairs, chain->items[0], upward, &list);
    else
        from_stacks(&pairs->tree, calls, chain, upward, &list);
    vector_sort(&list, largest_first);
    json_t *side = json_array();
    for (size_t i = 0; i < list.count; i++) {
        const struct neighbour *each = &list.items[i];
        vector_push(chain, each->function);
        json_array_append_new(
            side,
            json_pack("{si so so so}", "id", each->function, "total", json_of_number(each->total),
                      "calls", json_of_number(each->calls), "further",
                      i < further ? side_json(pairs, calls, chain, upward, 0) : json_array()));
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
        query_tree_quickly(query, &query->metric, DETAIL_CALLS, &pairs.tree);
    join_namesakes(query->store, &pairs);
    AUTO(vector_free) struct calls calls = {0};
    gather_calls(&pairs.tree, chain.items[0], chain.count + 1, &calls);
    json_put(answer, "callers", side_json(&pairs, &calls, &chain, true, (size_t)request->lanes));
    json_put(answer, "callees", side_json(&pairs, &calls, &chain, false, (size_t)request->lanes));
    return NULL;
}

const struct plot page_neighbours = {"neighbours", build};
