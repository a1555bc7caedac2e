/* Adds samples up in two steps, so that no sample's frames are ever walked: a histogram sums them
 * by stack, and a call tree then joins the stacks whose frames have equal keys.
 *
 *     AUTO(call_tree_free) struct call_tree tree = {0};
 *     query_tree(query, &query->metric, frame_key_function, NULL, &tree);
 *
 * gives the tree in `nodes`, and in `groups` one row for each function. */
#pragma once

#include "query/query.h"

struct histogram_entry {
    stack_id stack;
    struct amount amount;
};

/* A zeroed histogram is empty. */
struct stack_histogram {
    struct VECTOR(struct histogram_entry) entries;
    struct amount total;
    uint32_t *entry_of_stack; /* its index plus one */
};

void histogram_add(struct stack_histogram *histogram, const struct store *store, stack_id stack,
                   struct amount amount);
/* Adds every sample that the query keeps. */
void histogram_add_query(struct stack_histogram *histogram, const struct query *query,
                         const struct query_metric *metric);
void histogram_free(struct stack_histogram *histogram);
/* That of the query's metric. It is built on first use, and lasts as long as the query. */
const struct stack_histogram *query_histogram(const struct query *query);

/* One histogram for each part of a profile, such as a thread or a run, from one pass over the
 * samples. They are for reading only. */
struct stack_histograms VECTOR(struct stack_histogram);

/* `part_of_thread` gives an index below `parts` for each thread id. */
void histograms_split(struct stack_histograms *histograms, const struct query *query,
                      const struct query_metric *metric, const uint32_t *part_of_thread,
                      size_t parts);
void histograms_free(struct stack_histograms *histograms);

/* Frames with equal keys are one group. With key 0 the frame is left out, and its own time goes to
 * its caller. It is asked once for each frame of each location. */
typedef uint64_t frame_key(void *context, const struct store *store, const struct frame *frame);

/* The key is the function's id. */
frame_key frame_key_function;
/* The same, but a function's inlined copies are apart from its own code. */
frame_key frame_key_call;

struct group {
    uint64_t key;
    struct frame frame; /* the first one seen; `inlined` only if all of them were */
    bool ever_inlined;
    struct amount self, total; /* a stack counts once in `total`, however often it recurs */
};

/* Node 0 is the root, which is no frame and whose `total` is the whole. Its `self` holds the stacks
 * of which no frame is left. A parent's index is always the smaller. */
struct call_node {
    uint32_t parent, first_child, next_sibling; /* 0: none */
    uint32_t group;                             /* index in `groups` */
    uint32_t repeats; /* where recursion was folded: how often the frame was on one stack at most */
    struct amount self, total;
};

struct call_tree {
    struct VECTOR(struct call_node) nodes;
    struct VECTOR(struct group) groups; /* in no order */
    struct map group_of_key;
    uint32_t *node_of_stack; /* for the stacks of the histogram */
};

void call_tree_build(struct call_tree *tree, const struct query *query,
                     const struct stack_histogram *histogram, frame_key *key, void *context);
/* Of each stack only the innermost frame, which is much quicker where there are many. */
void call_tree_build_flat(struct call_tree *tree, const struct query *query,
                          const struct stack_histogram *histogram, frame_key *key, void *context);
/* Both steps at once. */
void query_tree(const struct query *query, const struct query_metric *metric, frame_key *key,
                void *context, struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

/* Fills the totals of nodes that have only their `self`. */
void call_tree_sum_nodes(struct call_tree *tree);
/* NULL when no frame has that key. */
const struct group *call_tree_group(const struct call_tree *tree, uint64_t key);
/* The group of a key, which is added without any cost if it is not there. */
struct group *call_tree_add_group(struct call_tree *tree, uint64_t key, const struct frame *frame);
/* Links each node's children heaviest first. */
void call_tree_sort(struct call_tree *tree);
/* The node after `node` in depth-first order, or 0 at the end. Start with node 0 and depth 0; the
 * root's children have depth 1. Without `descend`, the node's children are passed over. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend, uint32_t *depth);

static inline const struct frame *call_tree_frame(const struct call_tree *tree, uint32_t node)
{
    return &tree->groups.items[tree->nodes.items[node].group].frame;
}

static inline struct amount call_tree_total(const struct call_tree *tree)
{
    return tree->nodes.items[0].total;
}
