#include "source/replay.h"

struct replay_source {
    struct source source;
    const struct replay_script *script;
};

static uint64_t running_time(struct source *source, uint32_t series)
{
    const struct replay_script *script = ((struct replay_source *)source)->script;
    return series < LENGTH(script->running_times) ? script->running_times[series] : 0;
}

static void close_source(struct source *source)
{
    free(source);
}

struct source *replay_source_open(struct replay_script *script, struct event_queue *queue)
{
    struct replay_source *replay = xmalloc(sizeof *replay);
    *replay = (struct replay_source){script->traits, script};
    replay->source.name = "replay";
    replay->source.running_time = running_time;
    replay->source.close = close_source;
    vector_for_each (event, &script->events)
        event_queue_push(queue, *event);
    vector_free(&script->events);
    return &replay->source;
}
