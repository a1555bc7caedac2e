/* The path of calls that leads to most of the hottest function's time. */
#include "analysis/costs/costs.h"
#include "query/origin.h"
#include "query/own_code.h"
#include "query/sums/reshape.h"
#include "table/print/terminal.h"
#include "table/summary_part.h"

enum {
    LONGEST_NAME = 36,
    LONGEST_PATH = 150,
    KEPT_OUTERMOST = 2,
    RECURS = 1, /* in a set of functions: one of them is on the stack twice */
};

static bool is_code(const struct store *store, function_id function)
{
    return function_at(store, function)->kind != FUNCTION_MARKER;
}

/* The heaviest node of the hottest function that has any callers to show. */
static uint32_t hottest_node(const struct store *store, const struct call_tree *tree)
{
    const struct group *groups = tree->groups.items;
    uint32_t best = 0;
    for (uint32_t at = 1; at < tree->nodes.count; at++) {
        const struct call_node *node = &tree->nodes.items[at], *rival = &tree->nodes.items[best];
        if (!node->parent || !(node->self.weight > 0) ||
            !(is_code(store, groups[node->group].frame.function) ||
              is_code(store, call_tree_frame(tree, node->parent)->function)))
            continue;
        if (!best || (node->group == rival->group
                          ? node->self.weight > rival->self.weight
                          : groups[node->group].self.weight > groups[rival->group].self.weight))
            best = at;
    }
    return best;
}

/* From the leaf outward, without the frames that only start a program or a thread. */
static void list_names(const struct store *store, const struct call_tree *tree, uint32_t leaf,
                       struct strings *names)
{
    uint32_t outermost = 0;
    for (uint32_t at = leaf; at; at = tree->nodes.items[at].parent) {
        function_id function = call_tree_frame(tree, at)->function;
        bool is_entry = !tree->nodes.items[at].parent && at != leaf;
        if (function_is_stack_mark(store, function) ||
            (!is_entry && function_origin(store, function) != ORIGIN_SYSTEM))
            outermost = at;
    }
    for (uint32_t at = leaf; at; at = at == outermost ? 0 : tree->nodes.items[at].parent) {
        AUTO_FREE char *name =
            text_fit_name(function_name(store, call_tree_frame(tree, at)->function), LONGEST_NAME);
        vector_push(names,
                    xformat("%s%s", name, tree->nodes.items[at].repeats ? " (recursive)" : ""));
    }
}

static char *join_names(const struct strings *names)
{
    size_t outer = LESSER(names->count, KEPT_OUTERMOST), inner = 0, width = 0;
    for (size_t i = 0; i < outer; i++)
        width += text_width(names->items[names->count - 1 - i]) + 3;
    while (inner + outer < names->count &&
           (width += text_width(names->items[inner]) + 3) < LONGEST_PATH - 12)
        inner++;
    inner += inner + outer + 1 == names->count;

    struct buffer path = {0};
    for (size_t i = names->count; i--;)
        if (i < inner || i >= names->count - outer)
            buffer_printf(&path, "%s%s", names->items[i], i ? " › " : "");
        else if (i == inner)
            buffer_printf(&path, "(%zu more) › ", names->count - outer - inner);
    return buffer_take_text(&path);
}

/* Of the chosen stacks only, with recursion folded. Returns its hottest node. */
static uint32_t build_tree(struct call_tree *tree, const struct query *query,
                           const struct stack_histogram *own, const bool *chosen)
{
    AUTO(histogram_free) struct stack_histogram part = {0};
    vector_for_each (entry, &own->entries)
        if (!chosen || chosen[entry->stack])
            vector_push(&part.entries, *entry);
    call_tree_free(tree);
    call_tree_build(tree, query, &part, frame_key_own_function, NULL);
    call_tree_fold_recursion(tree);
    return hottest_node(query->store, tree);
}

static void choose_hottest(const struct query *query, const struct stack_histogram *own,
                           bool *chosen)
{
    AUTO(call_tree_free) struct call_tree flat = {0};
    call_tree_build_flat(&flat, query, own, frame_key_own_function, NULL);
    double most = 0;
    vector_for_each (group, &flat.groups)
        most = GREATER(most, group->self.weight);
    vector_for_each (entry, &own->entries)
        chosen[entry->stack] =
            flat.nodes.items[flat.node_of_stack[entry->stack]].self.weight == most;
}

/* Of two sets of functions, each of which is a bit. */
static uint32_t join_sets(uint32_t outer, uint32_t inner)
{
    return outer | inner | (outer & inner ? RECURS : 0);
}

/* Adds the stacks on which a function of the path may recur. Returns whether any was new. */
static bool choose_recursive(const struct store *store, const struct call_tree *tree, uint32_t leaf,
                             bool *chosen)
{
    AUTO_FREE uint32_t *of_function = xcalloc(function_end(store), sizeof *of_function),
                       *of_site = xcalloc(site_end(store), sizeof *of_site),
                       *of_location = xcalloc(location_end(store), sizeof *of_location),
                       *of_stack = xcalloc(stack_end(store), sizeof *of_stack);
    for (uint32_t at = leaf, count = 0; at; at = tree->nodes.items[at].parent)
        of_function[call_tree_frame(tree, at)->function] = 2U << count++ % 31;
    for (site_id id = 1; id < site_end(store); id++)
        of_site[id] = join_sets(of_site[site_at(store, id)->inlined_at],
                                of_function[site_at(store, id)->function]);
    for (location_id id = 1; id < location_end(store); id++)
        of_location[id] = of_site[location_at(store, id)->site];
    bool any = false;
    for (stack_id id = 1; id < stack_end(store); id++) {
        of_stack[id] = join_sets(of_stack[stack_at(store, id)->caller],
                                 of_location[stack_at(store, id)->location]);
        any |= of_stack[id] & RECURS && !chosen[id];
        chosen[id] |= of_stack[id] & RECURS;
    }
    return any;
}

/* A tree of all stacks is slow to build, so this one has only those that bear on the path. */
static uint32_t find_path(const struct query *query, struct call_tree *tree)
{
    const struct store *store = query->store;
    AUTO(histogram_free) struct stack_histogram own = {0};
    histogram_add_own(&own, store, query_own_calls(query), query_histogram(query));
    AUTO_FREE bool *chosen = xcalloc(stack_end(store), sizeof *chosen);
    choose_hottest(query, &own, chosen);
    uint32_t leaf = build_tree(tree, query, &own, chosen);
    if (!leaf)
        return build_tree(tree, query, &own, NULL);
    return choose_recursive(store, tree, leaf, chosen) ? build_tree(tree, query, &own, chosen)
                                                       : leaf;
}

static void add(const struct query *query, struct result *summary)
{
    AUTO(call_tree_free) struct call_tree tree = {0};
    uint32_t leaf = find_path(query, &tree);
    if (!leaf)
        return;
    AUTO(strings_free) struct strings names = {0};
    list_names(query->store, &tree, leaf, &names);
    const struct call_node *node = &tree.nodes.items[leaf];
    AUTO_FREE char *name = text_fit_name(
        function_name(query->store, call_tree_frame(&tree, leaf)->function), LONGEST_NAME);
    AUTO_FREE char *title =
        xformat("Main call path, with %.0f%% of %s",
                100 * node->self.weight / tree.groups.items[node->group].self.weight, name);
    AUTO_FREE char *path = join_names(&names);
    result_note(result_section(summary, NULL, title), "%s", path);
}

const struct summary_part summary_call_path = {.order = 20, .add = add, .stands_apart = true};
