#include "cli/top/feed.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "base/system/passing.h"
#include "record/sinks/window.h"
#include "store/file/writer.h"
#include "store/tables/stack.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

struct feed_sink {
    struct sink sink;
    const char *path;
    int socket;
    struct sliding_window window;
    bool is_awaited; /* the last window was taken */
};

struct error *feed_open(struct feed *feed, uint64_t length_ns)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends))
        return error_errno("cannot start the recorder");
    *feed = (struct feed){ends[0], ends[1], length_ns};
    return NULL;
}

static enum sink_wish feed_sink_wish(struct sink *sink)
{
    struct feed_sink *feed = (struct feed_sink *)sink;
    ssize_t size = recv(feed->socket, &(char){0}, 1, 0);
    feed->is_awaited |= size > 0;
    return size ? SINK_WANTS_NOTHING : SINK_WANTS_END;
}

static struct error *feed_sink_write(struct sink *sink, struct store *store, run_id run, bool whole)
{
    struct feed_sink *feed = (struct feed_sink *)sink;
    window_advance(&feed->window, store, run);
    bool is_last = run_at(store, run)->finished;
    if (!is_last && !(whole && feed->is_awaited))
        return NULL;
    AUTO_CLOSE int file = memfd_create("dwell-top", MFD_CLOEXEC);
    if (file < 0)
        return error_errno("cannot keep the last seconds in memory");
    AUTO(auto_store) struct store *extract = window_extract(&feed->window, store, run);
    TRY(store_save_to(extract, file, "the last seconds"));
    feed->is_awaited = !descriptor_send(feed->socket, file);
    if (is_last)
        shutdown(feed->socket, SHUT_WR);
    return NULL;
}

static struct error *feed_sink_snapshot(struct sink *sink, struct store *store, run_id run,
                                        char **path)
{
    struct feed_sink *feed = (struct feed_sink *)sink;
    AUTO(auto_store) struct store *extract = window_extract(&feed->window, store, run);
    *path = feed_snapshot_path(feed->path);
    return store_save(extract, *path);
}

static void feed_sink_keep_rows(const struct sink *sink, struct live_rows *live)
{
    live_rows_add_referents(live, ((const struct feed_sink *)sink)->window.rows);
}

static void feed_sink_close(struct sink *sink)
{
    window_free(&((struct feed_sink *)sink)->window);
    free(sink);
}

struct error *feed_sink_open(void *context, const char *path, struct sink **sink)
{
    const struct feed *ends = context;
    struct feed_sink *feed = xmalloc(sizeof *feed);
    *feed = (struct feed_sink){
        .sink = {.period_ns = SECOND,
                 .writes_no_file = true,
                 .write = feed_sink_write,
                 .snapshot = feed_sink_snapshot,
                 .keep_rows = feed_sink_keep_rows,
                 .wish = feed_sink_wish,
                 .close = feed_sink_close},
        .path = path,
        .socket = ends->writer,
        .window = {ends->length_ns, .rows = store_new()},
        .is_awaited = true,
    };
    *sink = &feed->sink;
    return NULL;
}

struct error *feed_take(struct feed *feed, struct buffer *recording)
{
    recording->size = 0;
    AUTO_CLOSE int file = descriptor_receive(feed->reader);
    if (file < 0)
        return NULL;
    send(feed->reader, "", 1, MSG_NOSIGNAL);
    lseek(file, 0, SEEK_SET);
    return file_read_descriptor(file, SIZE_MAX / 2, recording);
}

/* Other processes of dwell have inherited both ends, so closing them would tell nobody. */
void feed_close(struct feed *feed)
{
    shutdown(feed->reader, SHUT_RDWR);
}

char *feed_snapshot_path(const char *path)
{
    for (unsigned number = 1;; number++) {
        AUTO_FREE char *snapshot = sink_snapshot_path(path, number);
        if (lstat(snapshot, &(struct stat){0}))
            return TAKE(snapshot);
    }
}
