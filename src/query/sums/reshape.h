/* Call trees in the shapes that are easier to read. These keep `groups`, and drop `node_of_stack`.
 */
#pragma once

#include "query/sums/tree.h"

/* Where a chain of calls repeats at once, as in a b a b a b, keeps one round of it. Every pair of a
 * parent and a child in the new tree is still a call that was seen. */
void call_tree_fold_recursion(struct call_tree *tree);

/* Turns the tree upside down: the root's children are the frames with time of their own, and a
 * node's children are its callers. Nodes lighter than `least_weight` get no children. */
MUST_USE struct error *call_tree_invert(struct call_tree *tree, double least_weight);
