/* The functions and calls that a drawing of the call graph has room for. */
#pragma once

#include "base/vector.h"
#include "export/call_graph.h"

struct graph_node {
    function_id function;
    double self, total;
    bool inlined;
    bool total_known; /* otherwise `total` holds only `self` */
};

struct graph_arc {
    function_id caller, callee;
    double weight; /* a stack counts once, however often the call recurs in it */
    double calls;  /* 0: not counted */
    bool indirect; /* it passes through functions that were left out */
};

struct graph_model {
    struct VECTOR(struct graph_node) nodes; /* the largest total first */
    struct VECTOR(struct graph_arc) arcs;   /* the heaviest first */
    double whole;
    size_t left_out;
};

void graph_model_build(struct graph_model *model, const struct query *query,
                       const struct call_graph_options *options);
void graph_model_free(struct graph_model *model);
