/* The sink that appends each write to one file. */
#include "record/sinks/sink.h"
#include "store/file/writer.h"

struct file_sink {
    struct sink sink;
    const char *path;
    struct writer *writer;
};

static struct error *file_sink_write(struct sink *sink, struct store *store, run_id run, bool whole)
{
    (void)run, (void)whole;
    return writer_flush(((struct file_sink *)sink)->writer, store, true);
}

static struct error *file_sink_snapshot(struct sink *sink, struct store *store, run_id run,
                                        char **path)
{
    (void)store, (void)run;
    *path = xstrdup(((struct file_sink *)sink)->path);
    return NULL;
}

static void file_sink_close(struct sink *sink)
{
    writer_close(((struct file_sink *)sink)->writer);
    free(sink);
}

struct error *file_sink_open(const char *path, struct sink **sink)
{
    struct writer *writer;
    TRY(writer_create(path, &writer));
    struct file_sink *file = xmalloc(sizeof *file);
    *file = (struct file_sink){
        .sink = {.write = file_sink_write,
                 .snapshot = file_sink_snapshot,
                 .close = file_sink_close},
        .path = path,
        .writer = writer,
    };
    *sink = &file->sink;
    return NULL;
}
