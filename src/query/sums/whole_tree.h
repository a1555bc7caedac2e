/* Sums by function for a reader that asks many questions (query/memo.h). The tree of all stacks is
 * built once, and each query only pours its samples into it. The amounts are those that
 * query_tree() gives; only equal siblings and groups may come in another order. */
#pragma once

#include "query/sums/sorted_samples.h"
#include "query/sums/tree.h"

/* In depth-first order. Node 0 is the root, which is no frame. */
struct whole_node {
    uint32_t parent, depth;
    uint32_t end;  /* what lies below it are the nodes after it, up to this one */
    uint32_t tip;  /* how many tips lie before it: nodes that have samples of their own */
    uint32_t call; /* twice its function, and one more where that is inlined */
};

/* The tree with one query's weights. Any node's total takes one subtraction, so a picture pays
 * only for the nodes that it shows. Those that the query leaves out weigh nothing. */
struct weighed_tree {
    const struct whole_node *nodes; /* and one more, to end the last */
    uint32_t count;
    const double *before; /* by tip: the weight of all earlier ones */
    struct whole_tree *own_tree;
    double *own_weights;
};

/* It lasts until another query asks for one. */
void query_weighed_tree(const struct query *query, struct weighed_tree *tree);
void weighed_tree_of(const struct call_tree *calls, struct weighed_tree *tree);
void weighed_tree_free(struct weighed_tree *tree);

static inline double weighed_total(const struct weighed_tree *tree, uint32_t node)
{
    return tree->before[tree->nodes[tree->nodes[node].end].tip] -
           tree->before[tree->nodes[node].tip];
}

static inline double weighed_self(const struct weighed_tree *tree, uint32_t node)
{
    return tree->before[tree->nodes[node + 1].tip] - tree->before[tree->nodes[node].tip];
}

/* For query_visit(). Zeroed for a reader that asks only once. */
struct sample_order query_sample_order(const struct query *query,
                                       const struct query_metric *metric);

enum sum_detail {
    SUM_AMOUNTS,
    SUM_WEIGHTS, /* the amounts may lack their variance and count */
};

/* The groups of frame_key_function. The tree may lack all nodes but the root and `node_of_stack`,
 * and a group's frame its site and location. */
void query_function_sums(const struct query *query, const struct query_metric *metric,
                         enum sum_detail detail, struct call_tree *tree);
