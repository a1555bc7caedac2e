#include "source/stopper.h"

#include "base/clock.h"
#include "source/ptrace/tracer.h"

#include <pthread.h>

struct stopper {
    struct source_options options;
    struct event_queue *queue;
    pthread_mutex_t lock; /* for starting the tracer, and for the pause that it starts with */
    struct tracer *_Atomic tracer;
    bool was_started;
};

struct stopper *stopper_new(const struct source_options *options, struct event_queue *queue)
{
    struct stopper *stopper = xcalloc(1, sizeof *stopper);
    stopper->options = *options;
    stopper->queue = queue;
    pthread_mutex_init(&stopper->lock, NULL);
    return stopper;
}

void stopper_free(struct stopper *stopper)
{
    if (stopper && stopper->tracer)
        tracer_stop(stopper->tracer);
    free(stopper);
}

static void start(struct stopper *stopper)
{
    struct tracer *tracer = NULL;
    AUTO_ERROR struct error *error =
        error_wrap(tracer_start(&stopper->options, stopper->queue, false, &tracer),
                   "Deep stacks stay truncated");
    if (error)
        event_queue_push(stopper->queue,
                         event_new_named(EVENT_WARNING, 0, 0, clock_now(), error->message));
    stopper->tracer = tracer;
    stopper->was_started = true;
}

void stopper_note_depth(struct stopper *stopper, uint32_t pid, uint32_t tid, bool too_deep)
{
    /* The recording of a whole machine or container stops nobody's threads. */
    enum target_kind kind = stopper->options.target->kind;
    if (!too_deep || kind == TARGET_CGROUP || kind == TARGET_MACHINE)
        return;
    pthread_mutex_lock(&stopper->lock);
    if (!stopper->was_started)
        start(stopper);
    pthread_mutex_unlock(&stopper->lock);
    if (stopper->tracer)
        tracer_note_deep(stopper->tracer, pid, tid);
}

bool stopper_covers(struct stopper *stopper, uint32_t tid, uint64_t time)
{
    return stopper->tracer && tracer_covers(stopper->tracer, tid, time);
}

void stopper_set_paused(struct stopper *stopper, bool paused)
{
    pthread_mutex_lock(&stopper->lock);
    stopper->options.paused = paused;
    if (stopper->tracer)
        tracer_set_paused(stopper->tracer, paused);
    pthread_mutex_unlock(&stopper->lock);
}
