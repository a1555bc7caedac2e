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
    uint32_t covered; /* the nodes before this one are in `total` already */
};

struct neighbours VECTOR(struct neighbour);

static int largest_first(const void *left, const void *right)
{
    const struct neighbour *a = left, *b = right;
    return a->total != b->total ? COMPARE(b->total, a->total)
                                : COMPARE(fmax(b->calls, 0), fmax(a->calls, 0));
}

struct neighbourhood {
    struct weighed_tree tree;
    struct call_pairs pairs;      /* only where calls were counted */
    function_id *namesakes;       /* by function: the first of its name */
    struct VECTOR(uint32_t) near; /* the nodes at which the chain and a neighbour may end */
};

static void neighbourhood_free(struct neighbourhood *around)
{
    weighed_tree_free(&around->tree);
    call_pairs_free(&around->pairs);
    free(around->namesakes);
    vector_free(&around->near);
}

static function_id function_of(const struct neighbourhood *around, uint32_t node)
{
    return around->namesakes[around->tree.nodes[node].call / 2];
}

/* The function's calls, and what lies within `reach` below them. */
static void gather_near(struct neighbourhood *around, function_id function, size_t reach)
{
    const struct whole_node *nodes = around->tree.nodes;
    AUTO(vector_free) struct VECTOR(uint32_t) open = {0};
    for (uint32_t at = 1; at < around->tree.count; at++) {
        while (open.count && nodes[*vector_last(&open)].end <= at)
            open.count--;
        if (function_of(around, at) == function)
            vector_push(&open, at);
        if (open.count && nodes[at].depth <= nodes[*vector_last(&open)].depth + reach &&
            weighed_total(&around->tree, at) > 0)
            vector_push(&around->near, at);
    }
}

/* The neighbour, if the chain and a neighbour end at this node; otherwise 0. */
static function_id neighbour_at(const struct neighbourhood *around, uint32_t node,
                                const struct plot_path *chain, bool upward)
{
    const struct whole_node *nodes = around->tree.nodes;
    uint32_t at = upward ? node : nodes[node].parent;
    for (size_t i = 0; i < chain->count; i++, at = nodes[at].parent)
        if (!at || function_of(around, at) != chain->items[upward ? i : chain->count - 1 - i])
            return 0;
    return function_of(around, upward ? at : node);
}

static void from_stacks(const struct neighbourhood *around, const struct plot_path *chain,
                        bool upward, struct neighbours *list)
{
    AUTO(map_free) struct map index = {0};
    vector_reserve(list, 1);
    vector_for_each (node, &around->near) {
        function_id function = neighbour_at(around, *node, chain, upward);
        if (!function)
            continue;
        struct map_entry *entry = map_insert(&index, function);
        if (!entry->value) {
            vector_push(list, (struct neighbour){function, .calls = NAN});
            entry->value = list->count;
        }
        struct neighbour *neighbour = &list->items[entry->value - 1];
        if (*node >= neighbour->covered) {
            neighbour->total += weighed_total(&around->tree, *node);
            neighbour->covered = around->tree.nodes[*node].end;
        }
    }
}

/* The page knows functions by name, and a few libraries share some. The first stands for all. */
static void join_namesakes(const struct store *store, struct neighbourhood *around)
{
    AUTO(map_free) struct map firsts = {0};
    around->namesakes = xcalloc(function_end(store), sizeof *around->namesakes);
    for (function_id id = 1; id < function_end(store); id++) {
        struct map_entry *first = map_insert(&firsts, function_label(store, id));
        around->namesakes[id] = (function_id)(first->value = first->value ?: id);
    }
    vector_for_each (pair, &around->pairs.list) {
        pair->caller.function = around->namesakes[pair->caller.function];
        pair->callee = around->namesakes[pair->callee];
    }
}

static void from_pairs(const struct call_pairs *pairs, function_id function, bool upward,
                       struct neighbours *list)
{
    vector_for_each (pair, &pairs->list)
        if ((upward ? pair->callee : pair->caller.function) == function && pair->caller.function)
            vector_push(list, (struct neighbour){upward ? pair->caller.function : pair->callee,
                                                 pair->cost, pair->calls, 0});
}

static json_t *side_json(const struct neighbourhood *around, struct plot_path *chain, bool upward,
                         size_t further)
{
    AUTO(vector_free) struct neighbours list = {0};
    if (chain->count == 1 && around->pairs.list.count)
        from_pairs(&around->pairs, chain->items[0], upward, &list);
    else
        from_stacks(around, chain, upward, &list);
    vector_sort(&list, largest_first);
    json_t *side = json_array();
    for (size_t i = 0; i < list.count; i++) {
        const struct neighbour *each = &list.items[i];
        vector_push(chain, each->function);
        json_array_append_new(
            side,
            json_pack("{si so so so}", "id", each->function, "total", json_of_number(each->total),
                      "calls", json_of_number(each->calls), "further",
                      i < further ? side_json(around, chain, upward, 0) : json_array()));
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
    AUTO(neighbourhood_free) struct neighbourhood around = {0};
    query_weighed_tree(query, &around.tree);
    if (edge_end(query->store) > 1)
        query_call_pairs(query, &query->metric, false, &around.pairs);
    join_namesakes(query->store, &around);
    gather_near(&around, chain.items[0], chain.count + 1);
    json_put(answer, "callers", side_json(&around, &chain, true, (size_t)request->lanes));
    json_put(answer, "callees", side_json(&around, &chain, false, (size_t)request->lanes));
    return NULL;
}

const struct plot page_neighbours = {"neighbours", build};
