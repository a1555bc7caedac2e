/* Profiles that wait for a Pyroscope server, and the pace at which they are sent. */
#pragma once

#include "base/clock.h"
#include "export/pyroscope/client.h"
#include "query/query.h"

/* The server takes no profile from further back, or from further ahead. */
#define PYROSCOPE_OLDEST_NS (3600 * SECOND)
#define PYROSCOPE_NEWEST_NS (600 * SECOND)

/* Start with `server` and `most_bytes` set, and all else zeroed. Only `deadline` may be changed
 * from another thread. */
struct spool {
    struct pyroscope *server; /* which spool_free() closes */
    size_t most_bytes;        /* past which the oldest are dropped; 0: no limit */
    _Atomic uint64_t deadline;

    struct VECTOR(struct upload) uploads; /* oldest first, but for those put back after a 422 */
    size_t bytes;
    uint64_t next_try, backoff_ns; /* on CLOCK_MONOTONIC */
    size_t sent, refused, dropped;
    struct error *fault; /* of the last try, when that failed */
};

/* Encodes a query within the server's limits: its --metric, or else CPU time and wall time. */
MUST_USE struct error *spool_add(struct spool *spool, const struct query *query,
                                 uint64_t from_unix_ns, uint64_t until_unix_ns);
/* Tries the oldest once. Call it when the spool holds any and `next_try` has come. */
void spool_send(struct spool *spool);
/* Sends until none is left or the deadline would pass, or with `stop_at_refusal`, until then. */
void spool_drain(struct spool *spool, bool stop_at_refusal);
void spool_free(struct spool *spool);
