#include "export/pprof.h"
#include "export/exporter.h"
#include "query/heap/metrics.h"

static struct error *keep_profile(void *kept, const struct buffer *profile)
{
    buffer_append(kept, profile->data, profile->size);
    return NULL;
}

/* The chosen metric may have no samples where others have, as when nothing is live at the end. */
static struct error *write_pprof(const struct query *query, FILE *stream)
{
    const struct query whole = query_with_heap(query);
    AUTO(buffer_free) struct buffer profile = {0};
    TRY(pprof_encode(&whole, &(struct pprof_limits){0}, keep_profile, &profile));
    if (!profile.size)
        return error_new("there are no samples of %s to export", query->metric.name);
    fwrite(profile.data, 1, profile.size, stream);
    return NULL;
}

const struct exporter exporter_pprof = {
    .name = "pprof",
    .summary = "For go tool pprof, with every metric, lines and inlined frames",
    .is_binary = true,
    .write = write_pprof,
};
