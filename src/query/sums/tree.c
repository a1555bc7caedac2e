#include "query/sums/tree.h"

#define END_OF_GROUPS UINT32_MAX

struct tree_builder {
    struct call_tree *tree;
    const struct query *query;
    frame_key *key;
    void *context;
    struct frames frames;
    struct VECTOR(uint32_t) group_lists; /* each location's groups, and then END_OF_GROUPS */
    uint32_t *list_of_location;          /* an index in those, plus one */
    bool *placed;                        /* by stack */
    struct VECTOR(stack_id) unplaced;
    struct map later_children; /* by parent and group; most nodes are first children */
};

uint64_t frame_key_function(void *context, const struct store *store, const struct frame *frame)
{
    (void)context, (void)store;
    return frame->function;
}

uint64_t frame_key_call(void *context, const struct store *store, const struct frame *frame)
{
    (void)context, (void)store;
    return map_key_pair(frame->inlined, frame->function);
}

struct group *call_tree_add_group(struct call_tree *tree, uint64_t key, const struct frame *frame)
{
    struct map_entry *entry = map_insert(&tree->group_of_key, key);
    if (!entry->value) {
        vector_push(&tree->groups, (struct group){.key = key, .frame = *frame});
        entry->value = tree->groups.count;
    }
    return &tree->groups.items[entry->value - 1];
}

static uint32_t group_for(struct call_tree *tree, uint64_t key, const struct frame *frame)
{
    struct group *group = call_tree_add_group(tree, key, frame);
    group->frame.inlined &= frame->inlined;
    group->ever_inlined |= frame->inlined;
    return (uint32_t)(group - tree->groups.items);
}

static const uint32_t *groups_at(struct tree_builder *builder, location_id location)
{
    uint32_t *list = &builder->list_of_location[location];
    if (!*list) {
        *list = (uint32_t)builder->group_lists.count + 1;
        builder->frames.count = 0;
        query_location_frames(builder->query, location, &builder->frames);
        vector_for_each (frame, &builder->frames) {
            uint64_t key = builder->key(builder->context, builder->query->store, frame);
            if (key)
                vector_push(&builder->group_lists, group_for(builder->tree, key, frame));
        }
        vector_push(&builder->group_lists, END_OF_GROUPS);
    }
    return &builder->group_lists.items[*list - 1];
}

static uint32_t child_for(struct tree_builder *builder, uint32_t parent, uint32_t group)
{
    struct call_tree *tree = builder->tree;
    uint32_t first = tree->nodes.items[parent].first_child, fresh = (uint32_t)tree->nodes.count;
    if (!first) {
        tree->nodes.items[parent].first_child = fresh;
        vector_push(&tree->nodes, (struct call_node){.parent = parent, .group = group});
        return fresh;
    }
    if (tree->nodes.items[first].group == group)
        return first;
    struct map_entry *entry = map_insert(&builder->later_children, map_key_pair(parent, group));
    if (!entry->value) {
        entry->value = fresh;
        uint32_t next = tree->nodes.items[first].next_sibling;
        tree->nodes.items[first].next_sibling = fresh;
        vector_push(&tree->nodes,
                    (struct call_node){.parent = parent, .next_sibling = next, .group = group});
    }
    return (uint32_t)entry->value;
}

static uint32_t place_stack(struct tree_builder *builder, stack_id stack)
{
    const struct store *store = builder->query->store;
    for (; stack && !builder->placed[stack]; stack = stack_at(store, stack)->caller)
        vector_push(&builder->unplaced, stack);
    uint32_t node = builder->tree->node_of_stack[stack];
    while (builder->unplaced.count) {
        stack = builder->unplaced.items[--builder->unplaced.count];
        for (const uint32_t *group = groups_at(builder, stack_at(store, stack)->location);
             *group != END_OF_GROUPS; group++)
            node = child_for(builder, node, *group);
        builder->tree->node_of_stack[stack] = node;
        builder->placed[stack] = true;
    }
    return node;
}

static uint32_t place_leaf(struct tree_builder *builder, stack_id stack)
{
    const struct store *store = builder->query->store;
    uint32_t leaf = END_OF_GROUPS;
    for (stack_id at = stack; at && leaf == END_OF_GROUPS; at = stack_at(store, at)->caller)
        for (const uint32_t *group = groups_at(builder, stack_at(store, at)->location);
             *group != END_OF_GROUPS; group++)
            leaf = *group;
    return builder->tree->node_of_stack[stack] =
               leaf == END_OF_GROUPS ? 0 : child_for(builder, 0, leaf);
}

void call_tree_sum_nodes(struct call_tree *tree)
{
    struct call_node *nodes = tree->nodes.items;
    for (size_t i = tree->nodes.count; i--;) {
        amount_add(&nodes[i].total, nodes[i].self);
        if (i)
            amount_add(&nodes[nodes[i].parent].total, nodes[i].total);
    }
}

/* A node adds to its group's total only when no node above it is of that group. */
static void sum_groups(struct call_tree *tree)
{
    AUTO_FREE uint32_t *times_entered = xcalloc(tree->groups.count, sizeof *times_entered);
    const struct call_node *nodes = tree->nodes.items;
    for (uint32_t at = nodes[0].first_child; at;) {
        struct group *group = &tree->groups.items[nodes[at].group];
        amount_add(&group->self, nodes[at].self);
        if (times_entered[nodes[at].group]++ == 0)
            amount_add(&group->total, nodes[at].total);
        uint32_t next = nodes[at].first_child;
        for (; at && !next; at = nodes[at].parent) {
            times_entered[nodes[at].group]--;
            next = nodes[at].next_sibling;
        }
        at = next;
    }
}

static void build(struct call_tree *tree, const struct query *query,
                  const struct stack_histogram *histogram, frame_key *key, void *context,
                  bool is_flat)
{
    const struct store *store = query->store;
    *tree = (struct call_tree){.node_of_stack = xcalloc(stack_end(store), sizeof(uint32_t))};
    vector_push(&tree->nodes, (struct call_node){0});
    struct tree_builder builder = {
        .tree = tree,
        .query = query,
        .key = key,
        .context = context,
        .list_of_location = xcalloc(location_end(store), sizeof(uint32_t)),
        .placed = xcalloc(stack_end(store), sizeof(bool)),
    };
    vector_for_each (entry, &histogram->entries) {
        uint32_t node = (is_flat ? place_leaf : place_stack)(&builder, entry->stack);
        amount_add(&tree->nodes.items[node].self, entry->amount);
    }
    vector_free(&builder.frames);
    vector_free(&builder.group_lists);
    vector_free(&builder.unplaced);
    map_free(&builder.later_children);
    free(builder.list_of_location);
    free(builder.placed);
    call_tree_sum_nodes(tree);
    sum_groups(tree);
}

void call_tree_build(struct call_tree *tree, const struct query *query,
                     const struct stack_histogram *histogram, frame_key *key, void *context)
{
    build(tree, query, histogram, key, context, false);
}

void call_tree_build_flat(struct call_tree *tree, const struct query *query,
                          const struct stack_histogram *histogram, frame_key *key, void *context)
{
    build(tree, query, histogram, key, context, true);
}

void query_tree(const struct query *query, const struct query_metric *metric, frame_key *key,
                void *context, struct call_tree *tree)
{
    AUTO(histogram_free) struct stack_histogram histogram = {0};
    histogram_add_query(&histogram, query, metric);
    call_tree_build(tree, query, &histogram, key, context);
}

void call_tree_free(struct call_tree *tree)
{
    vector_free(&tree->nodes);
    vector_free(&tree->groups);
    map_free(&tree->group_of_key);
    free(TAKE(tree->node_of_stack));
}

const struct group *call_tree_group(const struct call_tree *tree, uint64_t key)
{
    uint64_t index = map_value(&tree->group_of_key, key);
    return index ? &tree->groups.items[index - 1] : NULL;
}

static int heaviest_first(const void *first, const void *second, void *context)
{
    const struct call_node *nodes = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int order = COMPARE(nodes[b].total.weight, nodes[a].total.weight);
    return order ? order : COMPARE(a, b);
}

void call_tree_sort(struct call_tree *tree)
{
    struct call_node *nodes = tree->nodes.items;
    AUTO(vector_free) struct VECTOR(uint32_t) children = {0};
    vector_for_each (parent, &tree->nodes) {
        children.count = 0;
        for (uint32_t child = parent->first_child; child; child = nodes[child].next_sibling)
            vector_push(&children, child);
        if (children.count < 2)
            continue;
        qsort_r(children.items, children.count, sizeof *children.items, heaviest_first, nodes);
        uint32_t *link = &parent->first_child;
        vector_for_each (child, &children) {
            *link = *child;
            link = &nodes[*child].next_sibling;
        }
        *link = 0;
    }
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend, uint32_t *depth)
{
    const struct call_node *nodes = tree->nodes.items;
    if (descend && nodes[node].first_child) {
        ++*depth;
        return nodes[node].first_child;
    }
    for (; node && !nodes[node].next_sibling; node = nodes[node].parent)
        --*depth;
    return nodes[node].next_sibling;
}
