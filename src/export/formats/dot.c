#include "export/call_graph.h"
#include "export/exporter.h"

static struct error *write_dot(const struct query *query, FILE *stream)
{
    return call_graph_write(query, "dot", NULL, stream);
}

const struct exporter exporter_dot = {
    .name = "dot",
    .summary = "The call graph, for Graphviz",
    .write = write_dot,
};
