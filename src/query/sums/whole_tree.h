/* Sums by function for a reader that asks many questions (query/memo.h). The tree of all stacks is
 * built once, and each query only pours its samples into it. The amounts are those that
 * query_tree() gives, which any other reader gets instead; only equal siblings and groups may come
 * in another order. */
#pragma once

#include "query/sums/tree.h"

enum tree_detail {
    DETAIL_FUNCTIONS, /* the groups of frame_key_function, and of the nodes only the root */
    DETAIL_CALLS,     /* the nodes of frame_key_call, and of their groups only the frames */
};

/* The tree may lack `node_of_stack`, and a group's frame its site and location. */
void query_tree_quickly(const struct query *query, const struct query_metric *metric,
                        enum tree_detail detail, struct call_tree *tree);

/* Whether that is any quicker. */
bool query_has_whole_tree(const struct query *query);
