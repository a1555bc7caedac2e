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

/* These two divide each stack at the innermost call of a chosen function, so that a recursion hides
 * no caller or callee, and drop the stacks without one. `chosen` is by function id. The first keeps
 * that call and what lies below it; the second that call, with all the time, and what lies above.
 */
void call_tree_keep_callees(struct call_tree *tree, const bool *chosen);
void call_tree_keep_callers(struct call_tree *tree, const bool *chosen);
