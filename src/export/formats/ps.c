#include "export/call_graph.h"
#include "export/exporter.h"

static struct error *write_ps(const struct query *query, FILE *stream)
{
    return call_graph_write(query, "ps", NULL, stream);
}

const struct exporter exporter_ps = {
    .name = "ps",
    .summary = "The call graph, as PostScript",
    .write = write_ps,
};
