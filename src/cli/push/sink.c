#include "cli/push/sink.h"

#include "record/sinks/window.h"
#include "store/tables/stack.h"

struct push_sink {
    struct sink sink;
    struct sink *ring;
    struct period period;
    struct sender *sender;
};

/* Each whole write ends a period. It is sent even if the file cannot be saved. */
static struct error *push_sink_write(struct sink *sink, struct store *store, run_id run, bool whole)
{
    struct push_sink *push = (struct push_sink *)sink;
    period_add(&push->period, store);
    struct error *error = push->ring->write(push->ring, store, run, whole);
    if (whole)
        sender_take(push->sender, period_end(&push->period, store, run));
    return error;
}

static struct error *push_sink_snapshot(struct sink *sink, struct store *store, run_id run,
                                        char **path)
{
    struct sink *ring = ((struct push_sink *)sink)->ring;
    return ring->snapshot(ring, store, run, path);
}

static void push_sink_keep_rows(const struct sink *sink, struct live_rows *live)
{
    const struct push_sink *push = (const struct push_sink *)sink;
    push->ring->keep_rows(push->ring, live);
    live_rows_add_referents(live, push->period.rows);
}

static enum sink_wish push_sink_wish(struct sink *sink)
{
    struct sink *ring = ((struct push_sink *)sink)->ring;
    return ring->wish(ring);
}

static void push_sink_close(struct sink *sink)
{
    struct push_sink *push = (struct push_sink *)sink;
    push->ring->close(push->ring);
    store_free(push->period.rows);
    sender_close(push->sender);
    free(push);
}

struct error *push_sink_open(void *context, const char *path, struct sink **sink)
{
    const struct push_sink_options *options = context;
    struct sink *ring;
    TRY(ring_sink_open(path, options->keep_last_ns, RING_SAVES_WHOLE, &options->trigger, &ring));
    struct push_sink *push = xmalloc(sizeof *push);
    *push = (struct push_sink){
        .sink = {.period_ns = options->period_ns,
                 .write = push_sink_write,
                 .snapshot = push_sink_snapshot,
                 .wish = push_sink_wish,
                 .keep_rows = push_sink_keep_rows,
                 .close = push_sink_close},
        .ring = ring,
        .period.rows = store_new(),
        .sender = options->sender,
    };
    *sink = &push->sink;
    return NULL;
}
