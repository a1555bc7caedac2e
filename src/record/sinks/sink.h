/* Where a recording goes: a file that grows, or one that always holds the last few seconds. */
#pragma once

#include "record/record.h"
#include "record/sinks/window.h"
#include "store/file/writer.h"

struct sink {
    const char *path;
    struct writer *writer;
    struct window window; /* its length is 0 for a file that grows */
    uint64_t next_save;
    unsigned snapshots;

    struct period_taker taker;
    struct period period; /* has no rows without a taker */
    uint64_t periods_over;
};

MUST_USE struct error *sink_open(struct sink *sink, const char *path,
                                 const struct record_options *options);
void sink_close(struct sink *sink);

/* True once for each period, as the run's time passes its end. */
bool sink_period_is_over(struct sink *sink, uint64_t time_ns);
/* Unless `at_once`, a window that is slow to save is saved less often. With it, the store must be
 * whole, and the period ends. */
MUST_USE struct error *sink_write(struct sink *sink, struct store *store, run_id run, bool at_once);
/* Gives the path of a file that holds all there is now, which the caller frees. */
MUST_USE struct error *sink_snapshot(struct sink *sink, struct store *store, run_id run,
                                     char **path);

/* job.dwell becomes job.WORD.dwell. The caller frees it. */
char *sink_path_with(const char *path, const char *word);
