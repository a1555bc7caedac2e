/* The source lines of one function, with those that were inlined at each as its children. */
#pragma once

#include "analysis/code/known_code.h"
#include "analysis/code/listing/annotation.h"
#include "base/string_map.h"

/* Node 0 is the root, which is no line. */
struct line_node {
    uint32_t parent;
    uint32_t order; /* of its function among those inlined at the parent */
    struct annotated_line line;
    struct group_sum sum;
    int32_t place; /* in the annotation's lines, once they are listed */
};

struct line_tree {
    struct code_index *index;
    function_id function;
    struct VECTOR(struct line_node) nodes;
    struct string_map node_of_key, order_of_key;
};

void line_tree_free(struct line_tree *tree);

/* The deepest node for a site of any store, or 0 when the function is not among its frames or has
 * no line there. `*belongs` tells the two apart. */
uint32_t line_tree_add(struct line_tree *tree, const struct store *names, const struct site *site,
                       bool *belongs);
/* Charges a node and those that it was inlined at. */
void line_tree_charge(struct line_tree *tree, uint32_t node, const struct stack_sums *sums,
                      uint32_t index);
/* Fills `lines`, with the text of each and of the lines without code between them. */
void line_tree_list(struct line_tree *tree, const struct source_search *search,
                    struct annotation *annotation);

/* Keeps a sentence once. */
void annotation_warn(struct annotation *annotation, const char *sentence);
