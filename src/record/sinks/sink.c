#include "record/sinks/sink.h"

#include "base/clock.h"
#include "base/text/lines.h"

#define SUFFIX ".dwell"

/* Saving a window may take one part in this many of the time. */
enum {
    SAVING_SHARE = 100
};

struct error *sink_open(struct sink *sink, const char *path, const struct record_options *options)
{
    uint64_t keep_last_ns = (uint64_t)(options->keep_last_s * SECOND);
    *sink = (struct sink){.path = path,
                          .window = {keep_last_ns, keep_last_ns ? store_new() : NULL},
                          .taker = options->periods,
                          .period.rows = options->periods.take ? store_new() : NULL};
    return writer_create(path, &sink->writer);
}

void sink_close(struct sink *sink)
{
    writer_close(sink->writer);
    store_free(sink->window.rows);
    store_free(sink->period.rows);
}

bool sink_period_is_over(struct sink *sink, uint64_t time_ns)
{
    uint64_t before = sink->periods_over;
    if (sink->period.rows)
        sink->periods_over = time_ns / sink->taker.length_ns;
    return sink->periods_over > before;
}

static struct error *save_window(struct sink *sink, struct store *store, run_id run)
{
    uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    AUTO(auto_store) struct store *extract = window_extract(&sink->window, store, run);
    /* Only the first save keeps the file that was there. */
    struct error *error = sink->writer ? writer_flush(sink->writer, extract, false)
                                       : store_save_over(extract, sink->path);
    writer_close(TAKE(sink->writer));
    sink->next_save = clock_now() + SAVING_SHARE * (clock_read(CLOCK_THREAD_CPUTIME_ID) - start);
    return error;
}

struct error *sink_write(struct sink *sink, struct store *store, run_id run, bool at_once)
{
    if (!sink->window.length_ns)
        return writer_flush(sink->writer, store, true);
    if (sink->period.rows)
        period_add(&sink->period, store);
    window_advance(&sink->window, store, run);
    if (sink->period.rows && at_once)
        sink->taker.take(sink->taker.context, period_end(&sink->period, store, run));
    bool is_due = !sink->period.rows && clock_now() >= sink->next_save;
    return at_once || is_due ? save_window(sink, store, run) : NULL;
}

struct error *sink_snapshot(struct sink *sink, struct store *store, run_id run, char **path)
{
    TRY(sink_write(sink, store, run, true));
    if (!sink->window.length_ns) {
        *path = xstrdup(sink->path);
        return NULL;
    }
    AUTO_FREE char *word = xformat("snapshot-%u", ++sink->snapshots);
    AUTO(auto_store) struct store *extract = window_extract(&sink->window, store, run);
    *path = sink_path_with(sink->path, word);
    return store_save(extract, *path);
}

char *sink_path_with(const char *path, const char *word)
{
    size_t stem = strlen(path) - (text_ends_with(path, SUFFIX) ? strlen(SUFFIX) : 0);
    return xformat("%.*s.%s" SUFFIX, (int)stem, path, word);
}
