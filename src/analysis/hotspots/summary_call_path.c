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

static void add(const struct query *query, struct result *summary)
{
    AUTO(call_tree_free) struct call_tree tree = {0};
    query_own_tree(query, &tree);
    call_tree_fold_recursion(&tree);
    uint32_t leaf = hottest_node(query->store, &tree);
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

const struct summary_part summary_call_path = {.order = 20, .add = add};
