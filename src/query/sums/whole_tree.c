#include "query/sums/whole_tree.h"

#include "query/memo.h"

/* All that a sum by function needs of a node. */
struct call_span {
    uint32_t first_tip, end_tip;
    uint32_t call : 31;
    bool recurs : 1; /* its function is above it too */
};

struct whole_tree {
    struct whole_node *nodes;
    uint32_t count;
    struct call_span *spans; /* by node */
    uint32_t *tip_of_sample, *call_of_tip;
    struct map sorted; /* struct sorted_samples, by metric */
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
    }
    return places;
}

static uint32_t count_tips(const struct whole_tree *whole)
{
    return whole->nodes[whole->count].tip;
}

static void find_spans(struct whole_tree *whole, const struct store *store)
{
    const struct whole_node *nodes = whole->nodes;
    AUTO_FREE uint32_t *open_until = xcalloc(function_end(store), sizeof *open_until);
    whole->spans = xcalloc(whole->count, sizeof *whole->spans);
    whole->call_of_tip = xcalloc(count_tips(whole) + 1, sizeof *whole->call_of_tip);
    for (uint32_t at = 0; at < whole->count; at++) {
        uint32_t call = nodes[at].call;
        whole->spans[at] = (struct call_span){nodes[at].tip, nodes[nodes[at].end].tip, call,
                                              at < open_until[call / 2]};
        open_until[call / 2] = GREATER(open_until[call / 2], nodes[at].end);
        /* The last node with this number is the one that has the samples. */
        whole->call_of_tip[nodes[at].tip] = call;
    }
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
    find_spans(whole, store);
    whole->tip_of_sample = xcalloc(sample_end(store), sizeof(uint32_t));
    for (sample_id id = 1; id < sample_end(store); id++)
        whole->tip_of_sample[id] =
            whole->nodes[places[node_of_stack[sample_at(store, id)->stack]]].tip;
    return whole;
}

static void whole_tree_free(void *value)
{
    AUTO_FREE struct whole_tree *whole = value;
    if (!whole)
        return;
    free(whole->nodes);
    free(whole->spans);
    free(whole->tip_of_sample);
    free(whole->call_of_tip);
    map_for_each (entry, &whole->sorted)
        sorted_samples_free(entry->pointer);
    map_free(&whole->sorted);
}

/* NULL for a reader that asks only once. Of those under --hide, only the last is kept. */
static struct whole_tree *lasting_tree(const struct query *query)
{
    const char *hide = query->options.hide;
    bool no_inline = query->options.no_inline;
    void **place = hide ? memo_last(query->store, no_inline ? "hidden flat tree" : "hidden tree",
                                    hide, whole_tree_free)
                        : memo_place(query->store, "whole tree", no_inline);
    return place ? *place = *place ?: whole_tree_new(query) : NULL;
}

/* The weight of each tip lies one place up, and becomes the sum of all before. */
static double *accumulate(double *weights, const struct whole_tree *whole)
{
    double sum = 0;
    for (uint32_t tip = 1, last = count_tips(whole); tip <= last; tip++)
        weights[tip] = sum += weights[tip];
    return weights;
}

struct sample_order query_sample_order(const struct query *query, const struct query_metric *metric)
{
    struct whole_tree *whole = lasting_tree(query);
    if (!whole)
        return (struct sample_order){0};
    struct map_entry *entry =
        map_insert(&whole->sorted, map_key_pair(metric->stored[0], metric->stored[1]));
    if (!entry->pointer)
        entry->pointer =
            sorted_samples_new(query->store, metric, whole->tip_of_sample, count_tips(whole));
    return (struct sample_order){entry->pointer, whole->tip_of_sample};
}

static inline void add_weight(void *weights, struct visited_sample sample)
{
    ((double *)weights)[sample.tip + 1] += sample.amount.weight;
}

static double *weigh(const struct whole_tree *whole, const struct query *query,
                     const struct query_metric *metric)
{
    double *weights = xcalloc(count_tips(whole) + 1, sizeof *weights);
    struct sample_order order = {query_sample_order(query, metric).sorted, whole->tip_of_sample};
    query_visit(query, metric, order, add_weight, weights);
    return accumulate(weights, whole);
}

static const double *lasting_weights(const struct whole_tree *whole, const struct query *query,
                                     const struct query_metric *metric)
{
    AUTO_FREE char *key = query_key(query, metric);
    void **place = memo_last(query->store, "weights", key, free);
    return *place = *place ?: weigh(whole, query, metric);
}

void query_weighed_tree(const struct query *query, struct weighed_tree *tree)
{
    const struct whole_tree *whole = lasting_tree(query);
    *tree = (struct weighed_tree){0};
    if (whole) {
        tree->before = lasting_weights(whole, query, &query->metric);
    } else {
        whole = tree->own_tree = whole_tree_new(query);
        tree->before = tree->own_weights = weigh(whole, query, &query->metric);
    }
    tree->nodes = whole->nodes;
    tree->count = whole->count;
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
    struct whole_tree *whole = xcalloc(1, sizeof *whole);
    AUTO_FREE uint32_t *places = arrange(whole, &grown);
    vector_free(&grown.nodes);
    double *weights = xcalloc(calls->nodes.count + 1, sizeof *weights);
    for (uint32_t id = 0; id < calls->nodes.count; id++)
        weights[places[id] + 1] = calls->nodes.items[id].self.weight;
    *tree = (struct weighed_tree){whole->nodes, whole->count, accumulate(weights, whole), whole,
                                  weights};
}

void weighed_tree_free(struct weighed_tree *tree)
{
    free(tree->own_weights);
    whole_tree_free(tree->own_tree);
}

struct call_sums {
    struct amount self;
    struct amount totals[2]; /* by whether the node recurs */
};

static inline void add_amount(void *amounts, struct visited_sample sample)
{
    amount_add((struct amount *)amounts + sample.tip + 1, sample.amount);
}

static void sum_amounts(const struct whole_tree *whole, const struct query *query,
                        const struct query_metric *metric, struct call_sums *sums)
{
    AUTO_FREE struct amount *before = xcalloc(count_tips(whole) + 1, sizeof *before);
    query_visit(query, metric, query_sample_order(query, metric), add_amount, before);
    struct amount sum = {0};
    for (uint32_t tip = 0, end = count_tips(whole); tip < end; tip++) {
        amount_add(&sums[whole->call_of_tip[tip]].self, before[tip + 1]);
        amount_add(&sum, before[tip + 1]);
        before[tip + 1] = sum;
    }
    for (const struct call_span *span = whole->spans, *end = span + whole->count; span < end;
         span++) {
        struct amount from = before[span->first_tip], to = before[span->end_tip];
        amount_add(&sums[span->call].totals[span->recurs],
                   (struct amount){to.weight - from.weight, to.variance - from.variance,
                                   to.count - from.count});
    }
}

static void sum_weights(const struct whole_tree *whole, const double *before,
                        struct call_sums *sums)
{
    for (uint32_t tip = 0, end = count_tips(whole); tip < end; tip++)
        sums[whole->call_of_tip[tip]].self.weight += before[tip + 1] - before[tip];
    for (const struct call_span *span = whole->spans, *end = span + whole->count; span < end;
         span++)
        sums[span->call].totals[span->recurs].weight +=
            before[span->end_tip] - before[span->first_tip];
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
    if (detail == SUM_WEIGHTS)
        sum_weights(whole, lasting_weights(whole, query, metric), sums);
    else
        sum_amounts(whole, query, metric, sums);
    *tree = (struct call_tree){0};
    vector_push(&tree->nodes,
                (struct call_node){.self = sums[0].self, .total = sums[0].totals[false]});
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
