/* One request to a Pyroscope server's /ingest. Credentials come from the environment. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct pyroscope;

struct upload {
    struct buffer body; /* a gzipped pprof profile */
    uint64_t from_unix_ns, until_unix_ns;
    /* To tell a bad profile from a bad server: how often it was refused while others were taken,
     * and how many uploads had been sent at its last try. */
    size_t lone_refusals, sent_before;
};

struct upload_outcome {
    struct error *error;     /* NULL when the server took it */
    bool may_retry;          /* the fault may pass */
    uint64_t retry_after_ns; /* where the server said so */
    bool may_be_invalid;     /* or it may be this profile's own */
};

/* `name` is "app" or "app{key=value,...}". Nothing is sent yet. */
MUST_USE struct error *pyroscope_open(const char *url, const char *name, struct pyroscope **server);
void pyroscope_close(struct pyroscope *server);

/* Gives up when `*deadline`, which another thread may move, has passed on CLOCK_MONOTONIC. */
struct upload_outcome pyroscope_send(struct pyroscope *server, const struct upload *upload,
                                     const _Atomic uint64_t *deadline);
