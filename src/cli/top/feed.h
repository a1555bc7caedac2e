/* Carries the last seconds from the recorder to `dwell top`, once a second. Each window travels as
 * a recording in a file in memory. The recorder sends the next only when the last was taken, so it
 * never waits, and nothing piles up behind a slow terminal. */
#pragma once

#include "base/buffer.h"
#include "record/sinks/sink.h"

struct feed {
    int reader, writer; /* the ends of a socket */
    uint64_t length_ns;
};

MUST_USE struct error *feed_open(struct feed *feed, uint64_t length_ns);
/* For the recorder. `context` is the feed. */
MUST_USE struct error *feed_sink_open(void *context, const char *path, struct sink **sink);

/* Call it when `reader` is readable. The recording is left empty after the last one. */
MUST_USE struct error *feed_take(struct feed *feed, struct buffer *recording);
/* Ends the recording. */
void feed_close(struct feed *feed);

/* The first of PATH's snapshots that does not exist yet. The caller frees it. */
char *feed_snapshot_path(const char *path);
