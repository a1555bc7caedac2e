/* A sink is where a recording goes. The session hands it the store about twice a second, and the
 * sink takes out the rows of the stream tables, such as samples. An implementation's struct begins
 * with a struct sink. */
#pragma once

#include "base/error.h"
#include "record/sinks/trigger.h"
#include "store/release.h"
#include "store/tables/run.h"

enum sink_wish {
    SINK_WANTS_NOTHING,
    SINK_WANTS_WHOLE_WRITE,
    SINK_WANTS_END, /* of the recording */
};

struct sink {
    /* If this is not 0, there is a whole write at each multiple of it. */
    uint64_t period_ns;
    bool writes_no_file; /* but for snapshots */

    /* A store is `whole` when nothing is left for later: all time so far has rows, and all
     * locations have names. So it is before a snapshot, and at the end of a run. */
    struct error *(*write)(struct sink *sink, struct store *store, run_id run, bool whole);
    /* Follows a whole write. Gives the path of a file with all there is, which the caller frees. */
    struct error *(*snapshot)(struct sink *sink, struct store *store, run_id run, char **path);
    /* Asked many times a second. May be NULL. */
    enum sink_wish (*wish)(struct sink *sink);
    /* Only for a sink that saves copies of the store, and never the store itself. Marks what the
     * sink's own rows refer to. What nothing else needs is then evicted. */
    void (*keep_rows)(const struct sink *sink, struct live_rows *live);
    /* Frees the sink. */
    void (*close)(struct sink *sink);
};

/* A file that grows. */
MUST_USE struct error *file_sink_open(const char *path, struct sink **sink);

enum ring_saving {
    RING_SAVES_OFTEN, /* at each write, or less often if saving is slow */
    RING_SAVES_WHOLE, /* only at a whole write */
};

/* The flight recorder: a file that always holds the last `length_ns` of the run. */
MUST_USE struct error *ring_sink_open(const char *path, uint64_t length_ns, enum ring_saving saving,
                                      const struct trigger_options *trigger, struct sink **sink);

/* job.dwell becomes job.WORD.dwell. The caller frees it. */
char *sink_path_with(const char *path, const char *word);
/* The same for job.snapshot-NUMBER.dwell. */
char *sink_snapshot_path(const char *path, unsigned number);
