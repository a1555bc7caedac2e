/* Draws who calls whom, with Graphviz. */
#pragma once

#include "query/query.h"

#define CALL_GRAPH_DEFAULTS                                                                        \
    {                                                                                              \
        .node_count = 80, .node_fraction = 0.005, .edge_fraction = 0.001                           \
    }

struct call_graph_options {
    size_t node_count;    /* the most functions to draw */
    double node_fraction; /* functions below this part of the whole are left out */
    double edge_fraction; /* and so are calls below this */
};

/* `format` is "dot", or one that Graphviz's dot writes, such as "svg", "pdf", "ps" or "gif".
 * `options` may be NULL. */
MUST_USE struct error *call_graph_write(const struct query *query, const char *format,
                                        const struct call_graph_options *options, FILE *stream);
