#include "query/sums/whole_tree.h"

#include "query/memo.h"

struct whole_tree {
    struct whole_node *nodes;
    uint32_t count, deepest;
    uint32_t *tip_of_sample;
    char *hide; /* the option that it was built under */
};

/* A node while the tree grows. Its parent's index is the smaller. */
struct growing_node {
    uint32_t parent, first_child;
    uint32_t call : 31;
    bool is_tip : 1;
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
    vector_push(&tree->nodes, (struct growing_node){parent, 0, call, false});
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

/* Puts the nodes in depth-first order, and returns the place of each. */
static uint32_t *arrange(struct whole_tree *whole, const struct growing_tree *tree)
{
    const struct growing_node *grown = tree->nodes.items;
    uint32_t count = whole->count = (uint32_t)tree->nodes.count;
    struct whole_node *nodes = whole->nodes = xcalloc(count + 1, sizeof *nodes);
    /* Sizes add up backwards, and places follow forwards. */
    AUTO_FREE uint32_t *sizes = xcalloc(count, sizeof *sizes),
                       *taken = xcalloc(count, sizeof *taken);
    uint32_t *places = xcalloc(count, sizeof *places);
    for (uint32_t id = count - 1; id; id--)
        sizes[grown[id].parent] += ++sizes[id];
    nodes[0] = (struct whole_node){.end = count, .tip = grown[0].is_tip};
    for (uint32_t id = 1; id < count; id++) {
        uint32_t parent = grown[id].parent, place = places[id] = places[parent] + 1 + taken[parent];
        taken[parent] += sizes[id];
        nodes[place] = (struct whole_node){places[parent], .end = place + sizes[id],
                                           .tip = grown[id].is_tip, .call = grown[id].call};
    }
    for (uint32_t at = 0, tips = 0; at <= count; at++) {
        tips += nodes[at].tip;
        nodes[at].tip = tips - nodes[at].tip;
        nodes[at].depth = at ? nodes[nodes[at].parent].depth + 1 : 0;
        whole->deepest = GREATER(whole->deepest, nodes[at].depth);
    }
    return places;
}

static struct whole_tree *whole_tree_new(const struct query *query)
{
    const struct store *store = query->store;
    struct growing_tree tree = {0};
    AUTO_FREE uint32_t *node_of_stack = grow(&tree, query);
    table_for_each (sample, sample, store)
        tree.nodes.items[node_of_stack[sample->stack]].is_tip = true;
    struct whole_tree *whole = xcalloc(1, sizeof *whole);
    AUTO_FREE uint32_t *places = arrange(whole, &tree);
    vector_free(&tree.nodes);

    AUTO_FREE uint32_t *open_until = xcalloc(function_end(store), sizeof *open_until);
    for (uint32_t at = 1; at < whole->count; at++) {
        struct whole_node *node = &whole->nodes[at];
        node->recurs = at < open_until[node->call / 2];
        open_until[node->call / 2] = GREATER(open_until[node->call / 2], node->end);
    }
    whole->tip_of_sample = xcalloc(sample_end(store), sizeof(uint32_t));
    for (sample_id id = 1; id < sample_end(store); id++)
        whole->tip_of_sample[id] =
            whole->nodes[places[node_of_stack[sample_at(store, id)->stack]]].tip;
    whole->hide = query->options.hide ? xstrdup(query->options.hide) : NULL;
    return whole;
}

static void whole_tree_free(struct whole_tree *whole)
{
    if (!whole)
        return;
    free(whole->nodes);
    free(whole->tip_of_sample);
    free(whole->hide);
    free(whole);
}

/* NULL for a reader that asks only once. Of those under --hide, only the last is kept. */
static const struct whole_tree *lasting_tree(const struct query *query)
{
    const char *hide = query->options.hide;
    struct whole_tree **place = (struct whole_tree **)memo_place(
        query->store, hide ? "hidden tree" : "whole tree", query->options.no_inline);
    if (!place)
        return NULL;
    if (*place && hide && strcmp((*place)->hide, hide) != 0)
        whole_tree_free(TAKE(*place));
    return *place = *place ?: whole_tree_new(query);
}

static uint32_t count_tips(const struct whole_tree *whole)
{
    return whole->nodes[whole->count].tip;
}

/* Sets the tree's weights from those of each tip, which lie one place up in `before`. */
static void finish_weighing(struct weighed_tree *tree, const struct whole_tree *whole)
{
    tree->nodes = whole->nodes;
    tree->count = whole->count;
    for (uint32_t tip = 0; tip < count_tips(whole); tip++)
        tree->before[tip + 1] += tree->before[tip];
}

static void weigh(struct weighed_tree *tree, const struct whole_tree *whole,
                  const struct query *query, const struct query_metric *metric)
{
    double *weights = tree->before = xcalloc(count_tips(whole) + 1, sizeof *weights);
    query_for_each (each, query, metric)
        weights[whole->tip_of_sample[each->id] + 1] += each->amount.weight;
    finish_weighing(tree, whole);
}

void query_weighed_tree(const struct query *query, struct weighed_tree *tree)
{
    *tree = (struct weighed_tree){0};
    weigh(tree, lasting_tree(query) ?: (tree->own = whole_tree_new(query)), query, &query->metric);
}

void weighed_tree_of(const struct call_tree *calls, struct weighed_tree *tree)
{
    struct growing_tree grown = {0};
    for (uint32_t id = 0; id < calls->nodes.count; id++) {
        const struct frame *frame = id ? call_tree_frame(calls, id) : &(struct frame){0};
        vector_push(&grown.nodes,
                    (struct growing_node){calls->nodes.items[id].parent, 0,
                                          2 * frame->function + frame->inlined, true});
    }
    *tree = (struct weighed_tree){.own = xcalloc(1, sizeof *tree->own),
                                  .before = xcalloc(calls->nodes.count + 1, sizeof(double))};
    AUTO_FREE uint32_t *places = arrange(tree->own, &grown);
    vector_free(&grown.nodes);
    for (uint32_t id = 0; id < calls->nodes.count; id++)
        tree->before[places[id] + 1] = calls->nodes.items[id].self.weight;
    finish_weighing(tree, tree->own);
}

void weighed_tree_free(struct weighed_tree *tree)
{
    free(tree->before);
    whole_tree_free(tree->own);
}

struct call_sums {
    struct amount self;
    struct amount totals[2]; /* by whether the node recurs */
};

/* Returns the root's total. Going backwards, a node follows all that lies below it, so one sum for
 * each depth is enough. */
static struct amount sum_calls(const struct whole_tree *whole, const struct amount *tips,
                               struct call_sums *sums)
{
    AUTO_FREE struct amount *passed_up = xcalloc(whole->deepest + 2, sizeof *passed_up);
    for (uint32_t at = whole->count; at--;) {
        const struct whole_node *node = &whole->nodes[at];
        const struct amount *self = &tips[node[1].tip > node->tip ? node[1].tip : 0];
        struct amount total = passed_up[node->depth + 1];
        if (total.weight + self->weight == 0)
            continue;
        amount_add(&total, *self);
        passed_up[node->depth + 1] = (struct amount){0};
        amount_add(&passed_up[node->depth], total);
        amount_add(&sums[node->call].self, *self);
        amount_add(&sums[node->call].totals[node->recurs], total);
    }
    return passed_up[0];
}

/* Returns the whole. Unlike sum_calls(), it can pass over all that lies below an empty node. */
static struct amount weigh_calls(const struct weighed_tree *tree, struct call_sums *sums)
{
    for (uint32_t at = 0; at < tree->count;) {
        const struct whole_node *node = &tree->nodes[at];
        double total = weighed_total(tree, at);
        sums[node->call].self.weight += weighed_self(tree, at);
        sums[node->call].totals[node->recurs].weight += total;
        at = total > 0 ? at + 1 : node->end;
    }
    return sums[0].totals[false];
}

void query_function_sums(const struct query *query, const struct query_metric *metric,
                         enum sum_detail detail, struct call_tree *tree)
{
    const struct whole_tree *whole = lasting_tree(query);
    if (!whole) {
        query_tree(query, metric, frame_key_function, NULL, tree);
        return;
    }
    AUTO_FREE struct call_sums *sums = xcalloc(function_end(query->store), 2 * sizeof *sums);
    struct amount all;
    if (detail == SUM_WEIGHTS) {
        AUTO(weighed_tree_free) struct weighed_tree weighed = {0};
        weigh(&weighed, whole, query, metric);
        all = weigh_calls(&weighed, sums);
    } else {
        AUTO_FREE struct amount *tips = xcalloc(count_tips(whole) + 1, sizeof *tips);
        query_for_each (each, query, metric)
            amount_add(&tips[whole->tip_of_sample[each->id] + 1], each->amount);
        all = sum_calls(whole, tips, sums);
    }
    *tree = (struct call_tree){0};
    vector_push(&tree->nodes, (struct call_node){.self = sums[0].self, .total = all});
    for (uint32_t call = 2; call < 2 * function_end(query->store); call++) {
        if (!(sums[call].totals[false].weight + sums[call].totals[true].weight > 0))
            continue;
        struct frame frame = {call / 2, .inlined = call % 2};
        struct group *group = call_tree_add_group(tree, frame.function, &frame);
        group->ever_inlined |= frame.inlined;
        amount_add(&group->self, sums[call].self);
        amount_add(&group->total, sums[call].totals[false]);
    }
}
