#include "export/call_graph.h"
#include "export/exporter.h"

static struct error *write_svg(const struct query *query, FILE *stream)
{
    return call_graph_write(query, "svg", NULL, stream);
}

const struct exporter exporter_svg = {
    .name = "svg",
    .summary = "The call graph, as an SVG picture",
    .write = write_svg,
};
