#include "query/sums/reshape.h"

enum {
    LONGEST_ROUND = 12,
    MOST_INVERTED_NODES = 2000000,
};

static uint32_t add_child(struct call_tree *tree, uint32_t parent, uint32_t group)
{
    uint32_t child = (uint32_t)tree->nodes.count;
    vector_push(&tree->nodes,
                (struct call_node){.parent = parent,
                                   .next_sibling = tree->nodes.items[parent].first_child,
                                   .group = group});
    tree->nodes.items[parent].first_child = child;
    return child;
}

/* Finds or adds it. Most nodes have one child, so `earlier` holds only those that are not first. */
static uint32_t child_for(struct call_tree *tree, struct map *earlier, uint32_t parent,
                          uint32_t group)
{
    uint32_t first = tree->nodes.items[parent].first_child;
    if (first) {
        uint32_t its_group = tree->nodes.items[first].group;
        uint32_t found =
            its_group == group ? first : (uint32_t)map_value(earlier, map_key_pair(parent, group));
        if (found)
            return found;
        map_insert(earlier, map_key_pair(parent, its_group))->value = first;
    }
    return add_child(tree, parent, group);
}

static void take_nodes(struct call_tree *tree, struct call_tree *from)
{
    vector_free(&tree->nodes);
    free(TAKE(tree->node_of_stack));
    tree->nodes = from->nodes;
    *from = (struct call_tree){0};
}

/* If the path to `node` and one more frame would end in two equal rounds, the node that ends the
 * first of them; otherwise 0. */
static uint32_t end_of_earlier_round(const struct call_node *nodes, uint32_t node, uint32_t group)
{
    uint32_t candidate = node;
    for (int length = 1; candidate && length <= LONGEST_ROUND; length++) {
        int equal = nodes[candidate].group == group;
        for (uint32_t late = node, early = nodes[candidate].parent;
             equal && equal < length && early && nodes[early].group == nodes[late].group; equal++) {
            late = nodes[late].parent;
            early = nodes[early].parent;
        }
        if (equal == length)
            return candidate;
        candidate = nodes[candidate].parent;
    }
    return 0;
}

void call_tree_fold_recursion(struct call_tree *tree)
{
    struct call_tree folded = {0};
    vector_push(&folded.nodes, (struct call_node){.self = tree->nodes.items[0].self});
    AUTO(map_free) struct map children = {0};
    AUTO_FREE uint32_t *image = xcalloc(tree->nodes.count, sizeof *image);
    AUTO_FREE uint32_t *times_entered = xcalloc(tree->groups.count, sizeof *times_entered);
    uint32_t depth = 0, last = 0;
    for (uint32_t at = 0; (at = call_tree_next(tree, at, true, &depth)); last = at) {
        const struct call_node *node = &tree->nodes.items[at];
        for (; last != node->parent; last = tree->nodes.items[last].parent)
            times_entered[tree->nodes.items[last].group]--;
        uint32_t times = ++times_entered[node->group], parent = image[node->parent];
        uint32_t place =
            times > 1 ? end_of_earlier_round(folded.nodes.items, parent, node->group) : 0;
        if (place) {
            folded.nodes.items[place].repeats = GREATER(folded.nodes.items[place].repeats, times);
        } else {
            place = child_for(&folded, &children, parent, node->group);
        }
        image[at] = place;
        amount_add(&folded.nodes.items[place].self, node->self);
    }
    take_nodes(tree, &folded);
    call_tree_sum_nodes(tree);
}

/* A tree is inverted by walking all stacks from leaf to root together. This is one of those walks:
 * it began at node `from` of the upright tree, whose own time it carries. */
struct climber {
    uint32_t from, at;
    uint32_t group; /* of `at`, when it was last sorted */
};

/* The climbers that have passed the same frames, and so stand at one node of the inverted tree. */
struct party {
    uint32_t node;
    size_t first, end;
};

struct parties VECTOR(struct party);

static uint32_t group_reached(const struct call_node *nodes, const struct climber *climber)
{
    return climber->at ? nodes[climber->at].group : UINT32_MAX;
}

/* Scratch for sorting climbers by counting. */
struct party_sorter {
    size_t *places; /* by one more than a group; all 0 between uses */
    struct VECTOR(uint32_t) seen;
    struct climber *spare;
};

static void sorter_free(struct party_sorter *sorter)
{
    free(sorter->places);
    free(sorter->spare);
    vector_free(&sorter->seen);
}

static int compare_groups(const void *first, const void *second)
{
    return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

static void sort_by_group(struct party_sorter *sorter, const struct call_node *nodes,
                          struct climber *climbers, size_t count)
{
    sorter->seen.count = 0;
    for (size_t i = 0; i < count; i++) {
        climbers[i].group = group_reached(nodes, &climbers[i]);
        if (!sorter->places[climbers[i].group + 1]++)
            vector_push(&sorter->seen, climbers[i].group);
    }
    vector_sort(&sorter->seen, compare_groups);
    size_t place = 0;
    vector_for_each (group, &sorter->seen) {
        size_t members = sorter->places[*group + 1];
        sorter->places[*group + 1] = place;
        place += members;
    }
    for (size_t i = 0; i < count; i++)
        sorter->spare[sorter->places[climbers[i].group + 1]++] = climbers[i];
    memcpy(climbers, sorter->spare, count * sizeof *climbers);
    vector_for_each (group, &sorter->seen)
        sorter->places[*group + 1] = 0;
}

/* Its climbers must be sorted. */
static void split_party(struct call_tree *inverted, struct call_node *nodes,
                        struct climber *climbers, struct party party, struct parties *parties)
{
    for (size_t i = party.first; i < party.end && climbers[i].at;) {
        uint32_t group = climbers[i].group;
        struct party smaller = {.node = add_child(inverted, party.node, group), .first = i};
        struct call_node *child = &inverted->nodes.items[smaller.node];
        for (; i < party.end && climbers[i].group == group; i++) {
            amount_add(&child->total, nodes[climbers[i].from].self);
            child->repeats = GREATER(child->repeats, nodes[climbers[i].at].repeats);
            climbers[i].at = nodes[climbers[i].at].parent;
        }
        if (!party.node)
            child->self = child->total;
        smaller.end = i;
        vector_push(parties, smaller);
    }
}

struct error *call_tree_invert(struct call_tree *tree, double least_weight)
{
    struct call_node *nodes = tree->nodes.items;
    AUTO(vector_free) struct VECTOR(struct climber) climbers = {0};
    for (uint32_t at = 1; at < tree->nodes.count; at++)
        if (nodes[at].self.weight > 0)
            vector_push(&climbers, (struct climber){at, at, 0});

    AUTO(call_tree_free) struct call_tree inverted = {0};
    vector_push(&inverted.nodes,
                (struct call_node){.self = nodes[0].self, .total = nodes[0].total});
    AUTO(vector_free) struct parties parties = {0};
    if (climbers.count)
        vector_push(&parties, (struct party){.end = climbers.count});
    AUTO(sorter_free)
    struct party_sorter sorter = {xcalloc(tree->groups.count + 1, sizeof(size_t)),
                                  .spare = xcalloc(climbers.count, sizeof(struct climber))};
    while (parties.count) {
        struct party party = parties.items[--parties.count];
        if (inverted.nodes.items[party.node].total.weight >= least_weight) {
            sort_by_group(&sorter, nodes, climbers.items + party.first, party.end - party.first);
            split_party(&inverted, nodes, climbers.items, party, &parties);
        }
        if (inverted.nodes.count > MOST_INVERTED_NODES)
            return error_new(
                "the tree of callers has more than %d rows; narrow it with --focus or --hide",
                MOST_INVERTED_NODES);
    }
    take_nodes(tree, &inverted);
    return NULL;
}

static bool is_chosen(const struct call_tree *tree, const bool *chosen, uint32_t node)
{
    return node && chosen[call_tree_frame(tree, node)->function];
}

/* Sets each total to the time at and below the node that passes no further chosen call. */
static void sum_up_to_chosen(struct call_tree *tree, const bool *chosen)
{
    struct call_node *nodes = tree->nodes.items;
    vector_for_each (node, &tree->nodes)
        node->total = node->self;
    for (uint32_t at = (uint32_t)tree->nodes.count - 1; at; at--)
        if (!is_chosen(tree, chosen, at))
            amount_add(&nodes[nodes[at].parent].total, nodes[at].total);
}

void call_tree_keep_callees(struct call_tree *tree, const bool *chosen)
{
    sum_up_to_chosen(tree, chosen);
    struct call_tree below = {0};
    vector_push(&below.nodes, (struct call_node){0});
    AUTO(map_free) struct map children = {0};
    AUTO_FREE uint32_t *image = xcalloc(tree->nodes.count, sizeof *image);
    for (uint32_t at = 1; at < tree->nodes.count; at++) {
        const struct call_node *node = &tree->nodes.items[at];
        bool starts = is_chosen(tree, chosen, at);
        uint32_t parent = starts ? 0 : image[node->parent];
        if (node->total.weight <= 0 || (!starts && !parent))
            continue;
        image[at] = child_for(&below, &children, parent, node->group);
        amount_add(&below.nodes.items[image[at]].self, node->self);
    }
    take_nodes(tree, &below);
    call_tree_sum_nodes(tree);
}

void call_tree_keep_callers(struct call_tree *tree, const bool *chosen)
{
    sum_up_to_chosen(tree, chosen);
    for (uint32_t at = 0; at < tree->nodes.count; at++) {
        struct call_node *node = &tree->nodes.items[at];
        node->self = is_chosen(tree, chosen, at) ? node->total : (struct amount){0};
        node->total = (struct amount){0};
    }
    call_tree_sum_nodes(tree);
}
