/* The ptrace source is a tracer that follows the whole target. */
#include "source/ptrace/tracer.h"

struct ptrace_source {
    struct source source;
    struct tracer *tracer;
};

static struct tracer *tracer_of(struct source *source)
{
    return ((struct ptrace_source *)source)->tracer;
}

static void set_paused(struct source *source, bool paused)
{
    tracer_set_paused(tracer_of(source), paused);
}

static void note_depth(struct source *source, uint32_t pid, uint32_t tid, bool too_deep)
{
    if (too_deep)
        tracer_note_deep(tracer_of(source), pid, tid);
}

static bool ask_for_vectors(struct source *source, uint32_t pid, uint32_t tid)
{
    tracer_ask_for_vectors(tracer_of(source), pid, tid);
    return true;
}

static void close_source(struct source *source)
{
    tracer_stop(tracer_of(source));
    free(source);
}

struct error *ptrace_source_open(const struct source_options *options, struct event_queue *queue,
                                 struct source **source)
{
    for (size_t i = 0; i < options->extra_event_count; i++)
        if (!options->extra_events[i].optional)
            return error_new("the event %s needs perf events: ptrace samples only CPU time",
                             options->extra_events[i].name);
    struct ptrace_source opened = {
        .source = {.name = "ptrace",
                   .polls_schedule = true,
                   .set_paused = set_paused,
                   .note_depth = note_depth,
                   .ask_for_vectors = ask_for_vectors,
                   .close = close_source},
    };
    TRY(tracer_start(options, queue, true, &opened.tracer));
    *source = xmemdup(&opened, sizeof opened);
    return NULL;
}
