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

/* A node while the tree grows. Its parent's index is the smaller. */
struct growing_node {
    uint32_t parent, first_child;
    uint32_t call; /* twice its function, and one more where that is inlined */
};

struct growing_tree {
    struct VECTOR(struct growing_node) nodes;
    struct map later_children; /* by parent and call */
};

static uint32_t child_for(struct growing_tree *tree, uint32_t parent, uint32_t call)
{
    uint32_t first = tree->nodes.items[parent].first_child, fresh = (uint32_t)tree->nodes.count;
    if (first && tree->nodes.items[first].call == call)
        return first;
    if (first) {
        struct map_entry *entry = map_insert(&tree->later_children, map_key_pair(parent, call));
        if (entry->value)
            return (uint32_t)entry->value;
        entry->value = fresh;
    } else {
        tree->nodes.items[parent].first_child = fresh;
    }
    vector_push(&tree->nodes, (struct growing_node){parent, 0, call});
    return fresh;
}

/* Returns each stack's node. */
static uint32_t *grow(struct growing_tree *tree, const struct query *query)
{
    const struct store *store = query->store;
    AUTO(vector_free) struct frames frames = {0};
    vector_reserve(&frames, location_end(store));
    AUTO_FREE uint32_t *frames_end = xcalloc(location_end(store), sizeof *frames_end);
    for (location_id id = 1; id < location_end(store); id++) {
        query_location_frames(query, id, &frames);
        frames_end[id] = (uint32_t)frames.count;
    }
    vector_reserve(&tree->nodes, stack_end(store));
    vector_push(&tree->nodes, (struct growing_node){0});
    uint32_t *node_of_stack = xcalloc(stack_end(store), sizeof *node_of_stack);
    for (stack_id id = 1; id < stack_end(store); id++) {
        location_id location = stack_at(store, id)->location;
        uint32_t node = node_of_stack[stack_at(store, id)->caller];
        for (uint32_t at = location ? frames_end[location - 1] : 0; at < frames_end[location]; at++)
            node = child_for(tree, node, 2 * frames.items[at].function + frames.items[at].inlined);
        node_of_stack[id] = node;
    }
    map_free(&tree->later_children);
    return node_of_stack;
}

static struct whole_tree *whole_tree_new(const struct query *query)
{
    const struct store *store = query->store;
    struct growing_tree tree = {0};
    AUTO_FREE uint32_t *node_of_stack = grow(&tree, query);
    AUTO_FREE struct growing_node *grown = tree.nodes.items;

    /* Sizes add up backwards, and places in depth-first order follow forwards. */
    size_t count = tree.nodes.count;
    AUTO_FREE uint32_t *sizes = xcalloc(count, sizeof *sizes),
                       *places = xcalloc(count, sizeof *places);
    AUTO_FREE uint32_t *taken = xcalloc(count, sizeof *taken), *ends = xcalloc(count, sizeof *ends);
    for (size_t id = count - 1; id; id--)
        sizes[grown[id].parent] += ++sizes[id];
    struct whole_tree *whole = xcalloc(1, sizeof *whole);
    whole->nodes.items = xcalloc(whole->nodes.count = count, sizeof(struct whole_node));
    for (uint32_t id = 1; id < count; id++) {
        uint32_t parent = grown[id].parent;
        places[id] = places[parent] + 1 + taken[parent];
        taken[parent] += sizes[id];
        ends[places[id]] = places[id] + sizes[id];
        whole->nodes.items[places[id]] =
            (struct whole_node){places[parent], grown[id].call / 2, grown[id].call % 2, false};
    }
    AUTO_FREE uint32_t *open_until = xcalloc(function_end(store), sizeof *open_until);
    for (uint32_t at = 1; at < count; at++) {
        struct whole_node *node = &whole->nodes.items[at];
        node->recurs = at < open_until[node->function];
        open_until[node->function] = GREATER(open_until[node->function], ends[at]);
    }
    whole->node_of_sample = xcalloc(sample_end(store), sizeof(uint32_t));
    for (sample_id id = 1; id < sample_end(store); id++)
        whole->node_of_sample[id] = places[node_of_stack[sample_at(store, id)->stack]];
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
