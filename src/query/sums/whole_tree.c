#include "query/sums/whole_tree.h"

#include "query/memo.h"

/* In depth-first order, so that a pass finds each parent in the cache. */
struct whole_node {
    uint32_t parent;
    function_id function : 30;
    bool is_inlined : 1;
    bool recurs : 1; /* its function is above it too */
};

struct whole_tree {
    struct VECTOR(struct whole_node) nodes;
    uint32_t *node_of_sample;
    struct amount *amounts; /* by node; all 0 between queries */
};

static struct whole_tree *whole_tree_new(const struct query *query)
{
    const struct store *store = query->store;
    AUTO(histogram_free) struct stack_histogram all = {0};
    table_for_each (sample, sample, store)
        histogram_add(&all, store, sample->stack, amount_of(1, 0));
    AUTO(call_tree_free) struct call_tree tree = {0};
    call_tree_build(&tree, query, &all, frame_key_call, NULL);

    /* A parent's index is the smaller, so sizes add up backwards and places follow forwards. */
    size_t count = tree.nodes.count;
    AUTO_FREE uint32_t *sizes = xcalloc(count, sizeof *sizes),
                       *places = xcalloc(count, sizeof *places);
    AUTO_FREE uint32_t *taken = xcalloc(count, sizeof *taken), *ends = xcalloc(count, sizeof *ends);
    for (size_t id = count - 1; id; id--)
        sizes[tree.nodes.items[id].parent] += ++sizes[id];
    struct whole_tree *whole = xcalloc(1, sizeof *whole);
    whole->nodes.items = xcalloc(whole->nodes.count = count, sizeof(struct whole_node));
    for (uint32_t id = 1; id < count; id++) {
        uint32_t parent = tree.nodes.items[id].parent;
        const struct frame *frame = call_tree_frame(&tree, id);
        places[id] = places[parent] + 1 + taken[parent];
        taken[parent] += sizes[id];
        ends[places[id]] = places[id] + sizes[id];
        whole->nodes.items[places[id]] =
            (struct whole_node){places[parent], frame->function, frame->inlined, false};
    }
    AUTO_FREE uint32_t *open_until = xcalloc(function_end(store), sizeof *open_until);
    for (uint32_t at = 1; at < count; at++) {
        struct whole_node *node = &whole->nodes.items[at];
        node->recurs = at < open_until[node->function];
        open_until[node->function] = GREATER(open_until[node->function], ends[at]);
    }
    whole->node_of_sample = xcalloc(sample_end(store), sizeof(uint32_t));
    for (sample_id id = 1; id < sample_end(store); id++)
        whole->node_of_sample[id] = places[tree.node_of_stack[sample_at(store, id)->stack]];
    whole->amounts = xcalloc(count, sizeof(struct amount));
    return whole;
}

static struct whole_tree **place_of_whole_tree(const struct query *query)
{
    return query->options.hide ? NULL
                               : (struct whole_tree **)memo_place(query->store, "whole tree",
                                                                  query->options.no_inline);
}

bool query_has_whole_tree(const struct query *query)
{
    return place_of_whole_tree(query);
}

/* Samples are weighed a batch ahead of being added, so that the cache misses of the adding overlap.
 */
static void pour(struct whole_tree *whole, const struct query *query,
                 const struct query_metric *metric)
{
    enum {
        BATCH = 256
    };
    const struct store *store = query->store;
    AUTO_FREE bool *counts = xcalloc(measure_end(store), sizeof *counts);
    for (measure_id id = 1; id < measure_end(store); id++)
        counts[id] = measure_at(store, id)->metric == metric->stored[0] ||
                     measure_at(store, id)->metric == metric->stored[1];
    const struct sample *samples = sample_at(store, 0);
    struct amount amounts[BATCH];
    uint32_t nodes[BATCH];
    for (sample_id id = 1, end = sample_end(store); id < end;) {
        size_t count = 0;
        for (; id < end && count < BATCH; id++)
            if (counts[samples[id].measure] &&
                query_weigh(query, metric, &samples[id], &amounts[count]))
                nodes[count++] = whole->node_of_sample[id];
        for (size_t i = 0; i < count; i++)
            amount_add(&whole->amounts[nodes[i]], amounts[i]);
    }
}

/* `by_call` keeps inlined copies apart. */
static uint32_t group_of(struct call_tree *tree, uint32_t *known, struct whole_node node,
                         bool by_call)
{
    uint32_t *index = &known[2 * node.function + node.is_inlined];
    if (!*index) {
        struct frame frame = {node.function, .inlined = node.is_inlined};
        struct group *group = call_tree_add_group(
            tree, (by_call ? frame_key_call : frame_key_function)(NULL, NULL, &frame), &frame);
        group->frame.inlined &= node.is_inlined;
        group->ever_inlined |= node.is_inlined;
        *index = (uint32_t)(group - tree->groups.items) + 1;
    }
    return *index - 1;
}

/* This and take_nodes() also empty the amounts. */
static void take_groups(struct whole_tree *whole, uint32_t *known, struct call_tree *tree)
{
    /* What the nodes below have passed up, for each ancestor of the present node that has any. */
    struct passed_up {
        uint32_t node;
        struct amount amount;
    };
    AUTO(vector_free) struct VECTOR(struct passed_up) waiting = {0};
    vector_push(&waiting, (struct passed_up){0});
    for (uint32_t at = (uint32_t)whole->nodes.count - 1; at; at--) {
        bool has_callees = vector_last(&waiting)->node == at;
        if (!has_callees && whole->amounts[at].weight == 0)
            continue;
        struct whole_node node = whole->nodes.items[at];
        struct amount self = whole->amounts[at], total = self;
        whole->amounts[at] = (struct amount){0};
        if (has_callees)
            amount_add(&total, waiting.items[--waiting.count].amount);
        uint32_t index = group_of(tree, known, node, false);
        amount_add(&tree->groups.items[index].self, self);
        if (!node.recurs)
            amount_add(&tree->groups.items[index].total, total);
        if (vector_last(&waiting)->node != node.parent)
            vector_push(&waiting, (struct passed_up){.node = node.parent});
        amount_add(&vector_last(&waiting)->amount, total);
    }
    vector_push(&tree->nodes,
                (struct call_node){.self = whole->amounts[0], .total = whole->amounts[0]});
    amount_add(&tree->nodes.items[0].total, waiting.items[0].amount);
}

static void take_nodes(struct whole_tree *whole, uint32_t *known, struct call_tree *tree)
{
    size_t count = whole->nodes.count, kept = 1;
    AUTO_FREE uint32_t *image = xcalloc(count, sizeof *image);
    for (size_t at = count - 1; at; at--)
        if (image[at] || whole->amounts[at].weight > 0) {
            image[at] = image[whole->nodes.items[at].parent] = 1;
            kept++;
        }
    vector_reserve(&tree->nodes, kept);
    vector_push(&tree->nodes, (struct call_node){.self = whole->amounts[0]});
    image[0] = 0;
    for (size_t at = 1; at < count; at++) {
        if (!image[at])
            continue;
        uint32_t parent = image[whole->nodes.items[at].parent],
                 group = group_of(tree, known, whole->nodes.items[at], true);
        struct call_node *nodes = tree->nodes.items;
        image[at] = (uint32_t)tree->nodes.count++;
        nodes[image[at]] = (struct call_node){parent, 0, nodes[parent].first_child, group,
                                              .self = whole->amounts[at]};
        nodes[parent].first_child = image[at];
        whole->amounts[at] = (struct amount){0};
    }
    call_tree_sum_nodes(tree);
}

void query_tree_quickly(const struct query *query, const struct query_metric *metric,
                        enum tree_detail detail, struct call_tree *tree)
{
    struct whole_tree **place = place_of_whole_tree(query);
    if (!place) {
        query_tree(query, metric, detail == DETAIL_CALLS ? frame_key_call : frame_key_function,
                   NULL, tree);
        return;
    }
    struct whole_tree *whole = *place = *place ? *place : whole_tree_new(query);
    pour(whole, query, metric);
    *tree = (struct call_tree){0};
    AUTO_FREE uint32_t *known = xcalloc(function_end(query->store), 2 * sizeof *known);
    (detail == DETAIL_CALLS ? take_nodes : take_groups)(whole, known, tree);
    whole->amounts[0] = (struct amount){0};
}
