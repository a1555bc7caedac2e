#include "export/pprof.h"
#include "export/exporter.h"
#include "query/heap/metrics.h"

static struct error *write_profile(void *stream, const struct buffer *profile)
{
    fwrite(profile->data, 1, profile->size, stream);
    return NULL;
}

static struct error *write_pprof(const struct query *query, FILE *stream)
{
    const struct query whole = query_with_heap(query);
    return pprof_encode(&whole, &(struct pprof_limits){0}, write_profile, stream);
}

const struct exporter exporter_pprof = {
    .name = "pprof",
    .summary = "For go tool pprof, with every metric, lines and inlined frames",
    .is_binary = true,
    .write = write_pprof,
    .needs_samples = true,
};
