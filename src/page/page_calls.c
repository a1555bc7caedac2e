/* The functions, the tree of their calls, and the tree of stacks. Both trees are written depth
 * first, so that the page finds all that lies below a node in one run of rows. */
#include "query/origin.h"
#include "query/sums/tree.h"
#include "store/profile/labels.h"
#include "table/page/payload.h"

#define LEFT_OUT UINT32_MAX

enum page_function_kind {
    KIND_PROGRAM,
    KIND_RUNTIME,
    KIND_KERNEL,
    KIND_MARKER,
    KIND_STACK_MARK,
};

static enum page_function_kind kind_of(const struct store *store, function_id function)
{
    if (function_is_stack_mark(store, function))
        return KIND_STACK_MARK;
    if (function_at(store, function)->kind == FUNCTION_MARKER)
        return KIND_MARKER;
    if (function_is_kernel(store, function))
        return KIND_KERNEL;
    return function_origin(store, function) == ORIGIN_PROGRAM ? KIND_PROGRAM : KIND_RUNTIME;
}

static void add_functions(struct payload *payload)
{
    const struct store *store = payload->store;
    struct packed_table table = {"functions", .columns = {PACKED("name", PACK_DELTA),
                                                          PACKED("label", PACK_DELTA),
                                                          PACKED("shortName", PACK_DELTA),
                                                          PACKED("module", 0), PACKED("kind", 0)}};
    packed_row(&table, 0);
    for (function_id id = 1; id < function_end(store); id++) {
        uint32_t name = payload_text(payload, function_name(store, id));
        uint32_t label = payload_label(payload, function_name(store, id));
        uint32_t module = payload_text(payload, function_module_name(store, id));
        packed_row(&table, name, label, payload_text(payload, function_short_name(store, id)),
                   module, kind_of(store, id));
    }
    payload_add_table(payload, &table);
}

struct ordering {
    uint32_t *row_of_node, *node_of_row;
    size_t rows;
};

static void ordering_free(struct ordering *ordering)
{
    free(ordering->row_of_node);
    free(ordering->node_of_row);
}

/* Node 0 is the root, and a parent's index is the smaller. */
static struct ordering order_depth_first(const uint32_t *parents, size_t count)
{
    AUTO_FREE uint32_t *below = xcalloc(count, sizeof *below);
    for (size_t node = count - 1; node; node--)
        if (parents[node] != LEFT_OUT)
            below[parents[node]] += below[node] + 1;

    struct ordering order = {xcalloc(count, sizeof(uint32_t)), xcalloc(count, sizeof(uint32_t)),
                             below[0] + 1};
    AUTO_FREE uint32_t *taken = xcalloc(count, sizeof *taken);
    for (uint32_t node = 1; node < count; node++) {
        uint32_t parent = parents[node];
        if (parent == LEFT_OUT)
            continue;
        order.row_of_node[node] = order.row_of_node[parent] + 1 + taken[parent];
        order.node_of_row[order.row_of_node[node]] = node;
        taken[parent] += below[node] + 1;
    }
    return order;
}

/* The caller of each stack that the page needs, and LEFT_OUT for the others. */
static uint32_t *needed_stacks(struct payload *payload)
{
    const struct store *store = payload->store;
    bool *needed = payload->needs_stack;
    uint32_t *callers = xcalloc(stack_end(store), sizeof *callers);
    for (stack_id id = stack_end(store) - 1; id; id--) {
        callers[id] = needed[id] ? stack_at(store, id)->caller : LEFT_OUT;
        needed[stack_at(store, id)->caller] |= needed[id];
    }
    return callers;
}

static struct ordering add_call_tree(struct payload *payload, const struct call_tree *tree)
{
    AUTO_FREE uint32_t *parents = xcalloc(tree->nodes.count, sizeof *parents);
    for (size_t node = 1; node < tree->nodes.count; node++)
        parents[node] = tree->nodes.items[node].parent;
    struct ordering order = order_depth_first(parents, tree->nodes.count);

    struct packed_table table = {
        "calls",
        .columns = {PACKED("up", 0), PACKED("function", PACK_SUCCESSOR), PACKED("inlined", 0)}};
    AUTO_FREE uint32_t *depths = xcalloc(order.rows, sizeof *depths);
    packed_row(&table, 0);
    for (size_t row = 1; row < order.rows; row++) {
        uint32_t node = order.node_of_row[row];
        const struct frame *frame = call_tree_frame(tree, node);
        depths[row] = depths[order.row_of_node[parents[node]]] + 1;
        packed_row(&table, depths[row - 1] + 1 - depths[row], frame->function, frame->inlined);
    }
    payload_add_table(payload, &table);
    return order;
}

static void add_trees(struct payload *payload)
{
    const struct store *store = payload->store;
    AUTO_FREE uint32_t *callers = needed_stacks(payload);
    AUTO(histogram_free) struct stack_histogram histogram = {0};
    for (stack_id id = 1; id < stack_end(store); id++)
        if (callers[id] != LEFT_OUT)
            histogram_add(&histogram, store, id, amount_of(1, 0));
    AUTO(call_tree_free) struct call_tree tree = {0};
    call_tree_build(&tree, payload->query, &histogram, frame_key_call, NULL);
    AUTO(ordering_free) struct ordering calls = add_call_tree(payload, &tree);

    AUTO(ordering_free) struct ordering stacks = order_depth_first(callers, stack_end(store));
    struct packed_table table = {"stacks",
                                 .columns = {PACKED("up", 0), PACKED("location", PACK_SUCCESSOR),
                                             PACKED("call", PACK_DELTA)}};
    AUTO_FREE uint32_t *depths = xcalloc(stacks.rows, sizeof *depths);
    packed_row(&table, 0);
    for (size_t row = 1; row < stacks.rows; row++) {
        stack_id id = stacks.node_of_row[row];
        depths[row] = depths[stacks.row_of_node[callers[id]]] + 1;
        packed_row(&table, depths[row - 1] + 1 - depths[row], stack_at(store, id)->location,
                   calls.row_of_node[tree.node_of_stack[id]]);
    }
    payload_add_table(payload, &table);
    payload->row_of_stack = TAKE(stacks.row_of_node);
}

static struct error *add(struct payload *payload)
{
    add_functions(payload);
    add_trees(payload);
    return NULL;
}

const struct page_part page_calls = {.order = 20, .add = add};
