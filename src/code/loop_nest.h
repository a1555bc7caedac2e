/* A loop is a strongly connected set of blocks, and its headers are the blocks at which it is
 * entered. Without the edges back to those, what is still strongly connected is an inner loop. This
 * also covers the loops with several ways in that optimisers make. */
#pragma once

#include "code/flow_graph.h"

/* Fills `loops`, and each block's `loop` and `is_header`. */
void loop_nest_find(struct flow_graph *graph);
