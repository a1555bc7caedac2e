#include "export/call_graph.h"
#include "export/exporter.h"

static struct error *write_pdf(const struct query *query, FILE *stream)
{
    return call_graph_write(query, "pdf", NULL, stream);
}

const struct exporter exporter_pdf = {
    .name = "pdf",
    .summary = "The call graph, as PDF",
    .is_binary = true,
    .write = write_pdf,
};
