/* Encodes what a query keeps as pprof profiles, with names, lines and inlined frames. */
#pragma once

#include "base/buffer.h"
#include "query/query.h"

enum pprof_metrics {
    PPROF_EVERY_METRIC,
    PPROF_ONE_METRIC, /* the query's, and the count of its samples */
    PPROF_HEAP,       /* the four that a heap profile has */
};

/* Zeroed, they set no limit. */
struct pprof_limits {
    size_t samples; /* in one profile */
    size_t bytes;   /* of one profile before compression */
    size_t frames;  /* a deeper stack keeps its innermost frames, under [truncated] */
    enum pprof_metrics metrics;
    /* For a server that makes a series of each set of labels, and takes profiles of one series and
     * time for copies. Ids are left out, and the parts are dated a millisecond apart from this. */
    uint64_t ingest_unix_ns;
};

/* Takes one gzipped profile, which lasts until the call returns. */
typedef struct error *pprof_receiver(void *context, const struct buffer *profile);

/* Splits the samples over as many profiles as the limits need. Without samples there is none. */
MUST_USE struct error *pprof_encode(const struct query *query, const struct pprof_limits *limits,
                                    pprof_receiver *receive, void *context);
