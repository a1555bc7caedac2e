#include "record/sink.h"

#include "base/clock.h"
#include "base/lines.h"

#define SUFFIX ".dwell"

/* Saving a window may take one part in this many of the time. */
enum {
    SAVING_SHARE = 100
};

struct error *sink_open(struct sink *sink, const char *path, uint64_t keep_last_ns)
{
    *sink =
        (struct sink){.path = path, .window = {keep_last_ns, keep_last_ns ? store_new() : NULL}};
    return writer_create(path, &sink->writer);
}

void sink_close(struct sink *sink)
{
    writer_close(sink->writer);
    store_free(sink->window.rows);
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
    window_advance(&sink->window, store, run);
    return at_once || clock_now() >= sink->next_save ? save_window(sink, store, run) : NULL;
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
