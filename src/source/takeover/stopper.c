#include "source/takeover/stopper.h"

#include "base/clock.h"
#include "source/ptrace/tracer.h"

#include <pthread.h>

enum {
    THREAD_SLOTS = 256, /* tids may collide in these */
    REPEAT_PERIODS = 100,
    SMALL_SHIFT = 16 << 10,
    FIRST_DOUBTED_TICK = 3, /* most threads of a build or a script end sooner */
};

struct reviewed_thread {
    uint32_t tid, ticks;
    struct memory_copy doubted; /* without its bytes */
};

struct stopper {
    struct source_options options;
    struct event_queue *queue;
    pthread_mutex_t lock; /* for starting the tracer, and for the pause that it starts with */
    struct tracer *_Atomic tracer;
    bool was_started;
    struct reviewed_thread reviewed[THREAD_SLOTS];
    uint64_t noted_at[THREAD_SLOTS];
    uint64_t doubted_at;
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
                   "Deep stacks stay truncated, and time in the kernel has no callers");
    if (error)
        event_queue_push(stopper->queue,
                         event_new_named(EVENT_WARNING, 0, 0, clock_now(), error->message));
    stopper->tracer = tracer;
    stopper->was_started = true;
}

/* The recording of a whole machine or container stops nobody's threads. */
static bool may_stop(const struct stopper *stopper)
{
    enum target_kind kind = stopper->options.target->kind;
    return kind == TARGET_LAUNCHED || kind == TARGET_PROCESS;
}

/* A shallow thread has a short copy too, when a tick finds it waiting for a new page of stack. */
static bool is_repeated(struct stopper *stopper, uint32_t tid)
{
    uint64_t now = clock_now(), before = stopper->noted_at[tid % THREAD_SLOTS];
    stopper->noted_at[tid % THREAD_SLOTS] = now;
    return before &&
           now - before < REPEAT_PERIODS * SECOND / LESSER(stopper->options.frequency, 1000);
}

static struct tracer *started_tracer(struct stopper *stopper)
{
    pthread_mutex_lock(&stopper->lock);
    if (!stopper->was_started)
        start(stopper);
    pthread_mutex_unlock(&stopper->lock);
    return stopper->tracer;
}

void stopper_note_depth(struct stopper *stopper, uint32_t pid, uint32_t tid, bool too_deep)
{
    if (too_deep && may_stop(stopper) && is_repeated(stopper, tid) && started_tracer(stopper))
        tracer_note_deep(stopper->tracer, pid, tid);
}

void stopper_note_kernel_time(struct stopper *stopper, uint32_t pid, uint32_t tid)
{
    if (may_stop(stopper) && started_tracer(stopper))
        tracer_note_kernel_time(stopper->tracer, pid, tid);
}

static bool ends_elsewhere(struct stopper *stopper, const struct event *tick)
{
    const struct memory_copy *copy = &tick->sample.state.stacks[0];
    struct reviewed_thread *thread = &stopper->reviewed[tick->tid % THREAD_SLOTS];
    if (thread->tid != tick->tid)
        *thread = (struct reviewed_thread){.tid = tick->tid};
    if (thread->ticks < FIRST_DOUBTED_TICK && ++thread->ticks < FIRST_DOUBTED_TICK)
        return false;
    struct memory_copy *before = &thread->doubted;
    uint64_t end = copy->address + copy->size, earlier_end = before->address + before->size;
    uint64_t shift = GREATER(end, earlier_end) - LESSER(end, earlier_end);
    /* Where other memory follows a stack, every copy is as long as it may be, and moves with it. */
    if (!shift || (copy->size == before->size && shift < SMALL_SHIFT))
        return false;
    *before = (struct memory_copy){.address = copy->address, .size = copy->size};
    return true;
}

/* Whole copies of a stack all end at its top. After one that may not be whole, the recorder is
 * called to find out, since every tick until then is truncated too. */
static void review_tick(struct stopper *stopper, struct cover *cover, struct event *tick)
{
    if (cover && cover_was_sampled(cover, tick->tid, tick->time))
        tick->sample.weight = 0;
    else if (may_stop(stopper) && ends_elsewhere(stopper, tick))
        stopper->doubted_at = GREATER(stopper->doubted_at, tick->time);
}

void stopper_review(struct stopper *stopper, struct event *event)
{
    struct cover *cover = stopper->tracer ? tracer_cover(stopper->tracer) : NULL;
    if (event->type == EVENT_SAMPLE && !event->sample.series)
        review_tick(stopper, cover, event);
    else if (event->type == EVENT_SWITCH && cover)
        event->switched.in_stop = cover_was_stopped(cover, event->tid, event->time);
}

void stopper_call_recorder(struct stopper *stopper, uint64_t horizon)
{
    if (stopper->doubted_at)
        event_queue_wake(stopper->queue);
    if (stopper->doubted_at <= horizon)
        stopper->doubted_at = 0;
}

void stopper_set_paused(struct stopper *stopper, bool paused)
{
    pthread_mutex_lock(&stopper->lock);
    stopper->options.paused = paused;
    if (stopper->tracer)
        tracer_set_paused(stopper->tracer, paused);
    pthread_mutex_unlock(&stopper->lock);
}
