/* The flight recorder's sink. It keeps the last few seconds in memory, and replaces its file with
 * them again and again. */
#include "base/clock.h"
#include "base/text/glyph.h"
#include "record/sinks/sink.h"
#include "record/sinks/window.h"
#include "store/file/writer.h"

/* Saving may take one part in this many of the time. */
enum {
    SAVING_SHARE = 100
};

struct ring_sink {
    struct sink sink;
    const char *path;
    struct writer *writer; /* until the first save */
    struct sliding_window window;
    enum ring_saving saving;
    uint64_t next_save;
    unsigned snapshots;
    struct trigger trigger;
};

static struct error *save(struct ring_sink *ring, struct store *store, run_id run)
{
    uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    AUTO(auto_store) struct store *extract = window_extract(&ring->window, store, run);
    /* Only the first save keeps the file that was there. */
    struct error *error = ring->writer ? writer_flush(ring->writer, extract, false)
                                       : store_save_over(extract, ring->path);
    writer_close(TAKE(ring->writer));
    ring->next_save = clock_now() + SAVING_SHARE * (clock_read(CLOCK_THREAD_CPUTIME_ID) - start);
    return error;
}

static struct error *save_snapshot(struct ring_sink *ring, struct store *snapshot, char **path)
{
    *path = sink_snapshot_path(ring->path, ++ring->snapshots);
    return store_save(snapshot, *path);
}

static struct error *save_if_triggered(struct ring_sink *ring, struct store *store, run_id run,
                                       bool whole)
{
    struct trigger *trigger = &ring->trigger;
    AUTO(auto_store) struct store *snapshot = NULL;
    AUTO_FREE char *reason = NULL, *path = NULL;
    TRY(trigger_look(trigger, &ring->window, store, run, whole, &snapshot, &reason));
    if (!snapshot)
        return NULL;
    TRY(save_snapshot(ring, snapshot, &path));
    AUTO_FREE char *text = text_without_controls(reason, '?', "");
    AUTO_FREE char *copy =
        trigger->options.copy ? sink_snapshot_path(trigger->options.copy, ring->snapshots) : NULL;
    fprintf(stderr, "dwell: wrote %s, because %s.%s\n", copy ? copy : path, text,
            trigger->fired == trigger->options.most ? " --max-snapshots allows no more." : "");
    return NULL;
}

static struct error *ring_sink_write(struct sink *sink, struct store *store, run_id run, bool whole)
{
    struct ring_sink *ring = (struct ring_sink *)sink;
    trigger_note_frames(&ring->trigger, store);
    ring->window.spare_ns = trigger_reach(&ring->trigger);
    window_advance(&ring->window, store, run);
    TRY(save_if_triggered(ring, store, run, whole));
    bool is_due = ring->saving == RING_SAVES_OFTEN && clock_now() >= ring->next_save;
    return whole || is_due ? save(ring, store, run) : NULL;
}

static struct error *ring_sink_snapshot(struct sink *sink, struct store *store, run_id run,
                                        char **path)
{
    struct ring_sink *ring = (struct ring_sink *)sink;
    AUTO(auto_store) struct store *extract = window_extract(&ring->window, store, run);
    return save_snapshot(ring, extract, path);
}

static enum sink_wish ring_sink_wish(struct sink *sink)
{
    return ((struct ring_sink *)sink)->trigger.suspects ? SINK_WANTS_WHOLE_WRITE
                                                        : SINK_WANTS_NOTHING;
}

static void ring_sink_keep_rows(const struct sink *sink, struct live_rows *live)
{
    live_rows_add_referents(live, ((const struct ring_sink *)sink)->window.rows);
}

static void ring_sink_close(struct sink *sink)
{
    struct ring_sink *ring = (struct ring_sink *)sink;
    writer_close(ring->writer);
    window_free(&ring->window);
    trigger_free(&ring->trigger);
    free(ring);
}

struct error *ring_sink_open(const char *path, uint64_t length_ns, enum ring_saving saving,
                             const struct trigger_options *trigger, struct sink **sink)
{
    struct writer *writer;
    TRY(writer_create(path, &writer));
    struct ring_sink *ring = xmalloc(sizeof *ring);
    *ring = (struct ring_sink){
        .sink = {.write = ring_sink_write,
                 .snapshot = ring_sink_snapshot,
                 .wish = ring_sink_wish,
                 .keep_rows = ring_sink_keep_rows,
                 .close = ring_sink_close},
        .path = path,
        .writer = writer,
        .window = {length_ns, .rows = store_new()},
        .trigger.options = *trigger,
        .saving = saving,
    };
    *sink = &ring->sink;
    return NULL;
}
