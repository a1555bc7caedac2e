/* The tree of --view tree or --view callers, as far as a flame graph that is zoomed to `path` shows
 * it. A step of the path is twice a function's id, and one more where it is inlined. */
#include "analysis/hotspots/outline.h"
#include "query/select/function_choice.h"
#include "query/sums/reshape.h"
#include "query/sums/whole_tree.h"
#include "table/page/plot.h"

enum {
    NARROWEST = 2000, /* as a part of the zoomed frame */
    MOST_ROWS = 150,
};

struct flame {
    struct call_tree tree;
    struct plot_path path;
    struct VECTOR(double) totals; /* of an inverted tree's root and each step of the path */
    bool *found;                  /* by group, with --search */
    json_t *nodes;
};

static void flame_free(struct flame *flame)
{
    call_tree_free(&flame->tree);
    vector_free(&flame->path);
    vector_free(&flame->totals);
    free(flame->found);
}

static uint32_t step_of(const struct call_tree *tree, uint32_t node)
{
    const struct frame *frame = call_tree_frame(tree, node);
    return 2 * frame->function + frame->inlined;
}

/* The time of the stacks that hold a function which the search finds. */
static double search(struct flame *flame, const struct query *query)
{
    const struct call_tree *tree = &flame->tree;
    flame->found = xcalloc(tree->groups.count, sizeof *flame->found);
    if (!query->options.search)
        return 0;
    AUTO(pattern_free) struct pattern pattern = {0};
    pattern_compile(&pattern, query->options.search);
    for (size_t i = 0; i < tree->groups.count; i++)
        flame->found[i] = search_finds(
            &pattern, function_name(query->store, tree->groups.items[i].frame.function));
    AUTO_FREE bool *is_below = xcalloc(tree->nodes.count, sizeof *is_below);
    double sum = 0;
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const struct call_node *node = &tree->nodes.items[i];
        is_below[i] = is_below[node->parent] || flame->found[node->group];
        sum += is_below[i] ? node->self.weight : 0;
    }
    return sum;
}

static size_t steps_followed(const struct flame *flame, uint32_t node)
{
    size_t steps = 0;
    for (; node && steps < flame->path.count &&
           step_of(&flame->tree, node) == flame->path.items[steps];
         steps++)
        node = flame->tree.nodes.items[node].parent;
    return steps;
}

/* Only the stacks that end in the path are inverted, so the detail follows the zoom. */
static struct error *invert(struct flame *flame)
{
    struct call_node *nodes = flame->tree.nodes.items;
    for (size_t i = 0; i <= flame->path.count; i++)
        vector_push(&flame->totals, 0);
    for (uint32_t at = 0; at < flame->tree.nodes.count; at++)
        if (nodes[at].self.weight > 0)
            flame->totals.items[steps_followed(flame, at)] += nodes[at].self.weight;
    for (size_t i = flame->path.count; i; i--)
        flame->totals.items[i - 1] += flame->totals.items[i];
    while (flame->path.count && flame->totals.items[flame->path.count] <= 0)
        flame->path.count--;
    for (uint32_t at = 1; flame->path.count && at < flame->tree.nodes.count; at++)
        if (nodes[at].self.weight > 0 && steps_followed(flame, at) < flame->path.count)
            nodes[at].self = (struct amount){0};
    return call_tree_invert(&flame->tree, flame->totals.items[flame->path.count] / NARROWEST);
}

/* Returns its index. */
static size_t add_node(struct flame *flame, size_t parent, uint32_t id, double total, double least)
{
    const struct call_node *nodes = flame->tree.nodes.items;
    double smaller = 0;
    int count = 0;
    for (uint32_t child = nodes[id].first_child; child; child = nodes[child].next_sibling)
        if (nodes[child].total.weight < least) {
            smaller += nodes[child].total.weight;
            count++;
        }
    json_array_append_new(
        flame->nodes, json_pack("[iiooiob]", (int)parent, id ? step_of(&flame->tree, id) : 0,
                                json_of_number(total), json_of_number(nodes[id].self.weight), count,
                                json_of_number(smaller), id && flame->found[nodes[id].group]));
    return json_array_size(flame->nodes) - 1;
}

static void add_below(struct flame *flame, size_t parent, uint32_t id, double least, int rows)
{
    const struct call_node *nodes = flame->tree.nodes.items;
    for (uint32_t child = nodes[id].first_child; child && rows; child = nodes[child].next_sibling)
        if (nodes[child].total.weight >= least)
            add_below(flame, add_node(flame, parent, child, nodes[child].total.weight, least),
                      child, least, rows - 1);
}

static uint32_t child_at_step(const struct call_tree *tree, uint32_t node, uint32_t step)
{
    uint32_t child = tree->nodes.items[node].first_child;
    while (child && step_of(tree, child) != step)
        child = tree->nodes.items[child].next_sibling;
    return child;
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    AUTO(flame_free) struct flame flame = {.nodes = json_put(answer, "nodes", json_array())};
    struct amount whole;
    const struct query *query = request->query;
    if (query->options.from || !query->options.keep_recursion) {
        TRY(outline_tree(query, request->upward ? OUTLINE_CALLERS : OUTLINE_CALLEES, &flame.tree,
                         &whole));
    } else {
        query_tree_quickly(query, &query->metric, DETAIL_CALLS, &flame.tree);
        whole = call_tree_total(&flame.tree);
    }
    json_put(answer, "whole", json_of_number(whole.weight));
    json_put(answer, "found", json_of_number(search(&flame, request->query)));
    plot_path(request, &flame.path);
    if (request->upward)
        TRY(invert(&flame));
    /* The filters may have left only a part of the path. */
    uint32_t node = 0;
    for (size_t depth = 0;; depth++) {
        uint32_t next = depth < flame.path.count
                            ? child_at_step(&flame.tree, node, flame.path.items[depth])
                            : 0;
        double total =
            request->upward ? flame.totals.items[depth] : flame.tree.nodes.items[node].total.weight;
        size_t index =
            add_node(&flame, depth - (depth > 0), node, total, next ? 0 : total / NARROWEST);
        if (!next) {
            add_below(&flame, index, node, total / NARROWEST, MOST_ROWS + 1);
            return NULL;
        }
        node = next;
    }
}

const struct plot page_flame = {"flame", build};
