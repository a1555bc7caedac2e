#include "analysis/hotspots/outline.h"

#include "analysis/costs/costs.h"
#include "query/numbers.h"
#include "query/select/function_choice.h"
#include "query/sums/reshape.h"
#include "table/view.h"

#include <math.h>

#define MINOR_BELOW 0.005

enum {
    TEXT_ROWS = 150
};

static int heaviest_first(const void *first, const void *second, void *context)
{
    const struct call_node *nodes = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int order = COMPARE(nodes[b].total.weight, nodes[a].total.weight);
    return order ? order : COMPARE(a, b);
}

/* Marks the heaviest nodes, which always include their parents. `cut` becomes the weight of the
 * heaviest of the rest. */
static bool *choose_nodes(const struct call_tree *tree, size_t most, double least_weight,
                          double *cut)
{
    AUTO(vector_free) struct VECTOR(uint32_t) heavy = {0};
    for (uint32_t at = 1; at < tree->nodes.count; at++)
        if (tree->nodes.items[at].total.weight >= least_weight)
            vector_push(&heavy, at);
    *cut = heavy.count + 1 < tree->nodes.count ? least_weight : 0;
    if (heavy.count > most) {
        qsort_r(heavy.items, heavy.count, sizeof *heavy.items, heaviest_first, tree->nodes.items);
        *cut = tree->nodes.items[heavy.items[most]].total.weight;
        heavy.count = most;
    }
    bool *chosen = xcalloc(tree->nodes.count, sizeof *chosen);
    vector_for_each (at, &heavy)
        chosen[*at] = true;
    return chosen;
}

static struct row *add_row(struct result *result, const struct store *store,
                           const struct frame *frame, const struct call_node *node,
                           struct amount whole)
{
    struct row *row = result_row(result);
    result_number(result, "total", node->total.weight);
    result_share(result, "total_pct", amount_share(node->total, whole));
    result_number(result, "self", node->self.weight);
    result_number(result, "_self", node->self.weight > 0 ? node->self.weight : NAN);
    result_number(result, "total_samples", whole.count ? (double)node->total.count : NAN);
    result_number(result, "recursion", node->repeats ? (double)node->repeats : NAN);
    function_cells(result, store, frame);
    if (node->repeats) {
        free(row->suffix);
        row->suffix = xformat("(%srecurs %s deep)", frame->inlined ? "inlined, " : "",
                              number_count(node->repeats).text);
    }
    return row;
}

static void add_columns(struct result *result, enum outline_direction direction, bool has_start)
{
    bool of_callees = direction == OUTLINE_CALLEES;
    const struct column columns[] = {
        {"total", of_callees || has_start ? "Total" : "Self", .type = COLUMN_AMOUNT},
        {"total_pct", "Share", COLUMN_SHARE, .bar = true},
        {"self", .type = COLUMN_AMOUNT},
        {"_self", of_callees ? "Self" : NULL, COLUMN_AMOUNT, .optional = 1},
        {"total_samples", .type = COLUMN_COUNT},
        {"recursion", .type = COLUMN_COUNT},
    };
    result_columns(result, columns, LENGTH(columns));
    function_columns(result);
    result->is_tree = true;
}

struct error *outline_tree(const struct query *query, enum outline_direction direction,
                           struct call_tree *tree, struct amount *whole)
{
    const char *from = query->options.from;
    query_tree(query, &query->metric, from ? frame_key_function : frame_key_call, NULL, tree);
    *whole = call_tree_total(tree);
    if (from) {
        AUTO_FREE bool *chosen = xcalloc(function_end(query->store), sizeof *chosen);
        TRY(choose_starting_functions(query->store, from, chosen));
        (direction == OUTLINE_CALLEES ? call_tree_keep_callees : call_tree_keep_callers)(tree,
                                                                                         chosen);
    }
    if (!query->options.keep_recursion)
        call_tree_fold_recursion(tree);
    return NULL;
}

struct error *outline_build(const struct query *query, enum outline_direction direction,
                            struct result *result)
{
    const struct query_options *options = &query->options;
    AUTO(call_tree_free) struct call_tree tree = {0};
    struct amount whole;
    TRY(outline_tree(query, direction, &tree, &whole));
    double least = options->limit ? 0 : MINOR_BELOW * call_tree_total(&tree).weight, cut;
    if (direction == OUTLINE_CALLERS)
        TRY(call_tree_invert(&tree, options->all_rows ? 0 : least));
    call_tree_sort(&tree);

    add_columns(result, direction, options->from);
    AUTO_FREE bool *chosen =
        choose_nodes(&tree, options->limit ? (size_t)options->limit : TEXT_ROWS, least, &cut);
    bool all = !options->limit && options->all_rows;
    uint32_t depth = 0;
    for (uint32_t at = 0; (at = call_tree_next(&tree, at, !at || all || chosen[at], &depth));) {
        if (!all && !chosen[at])
            continue;
        struct row *row =
            add_row(result, query->store, call_tree_frame(&tree, at), &tree.nodes.items[at], whole);
        row->depth = depth - 1;
        row->minor = !chosen[at];
    }
    struct amount hidden = tree.nodes.items[0].self;
    if (hidden.weight > 0)
        add_row(result, query->store, &(struct frame){0},
                &(struct call_node){.self = hidden, .total = hidden}, whole);
    if (!all && cut > 0)
        result_note(result,
                    "Rows of about %.*g%% or less are not shown; --limit N shows the N largest.",
                    cut < 0.1 * whole.weight ? 2 : 3, 100 * cut / whole.weight);
    view_title(result, direction == OUTLINE_CALLEES ? "Call tree" : "Functions and their callers",
               &query->metric, whole);
    return NULL;
}
