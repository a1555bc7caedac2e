#include "source/takeover/takeover.h"

#include "base/clock.h"
#include "source/ptrace/tracer.h"
#include "source/script_reader.h"

#include <pthread.h>

enum {
    THREAD_SLOTS = 256, /* tids may collide in these */
    REPEAT_PERIODS = 100,
    SMALL_SHIFT = 16 << 10,
    FIRST_DOUBTED_TICK = 3, /* most threads of a build or a script end sooner */
    MOST_THREADS_AT_REST = 256,
};

#define STEADY_NS (50 * MILLISECOND)

struct reviewed_thread {
    uint32_t tid, ticks;
    struct memory_copy doubted; /* without its bytes */
};

struct takeover {
    struct source_options options;
    struct event_queue *queue;
    pthread_mutex_t lock; /* for starting the tracer, and for the pause that it starts with */
    struct tracer *_Atomic tracer;
    bool was_started;
    pthread_mutex_t clock_lock; /* for the next three */
    struct clock_switch clock;
    bool clock_rests;
    uint64_t uncovered_at; /* when a thread last needed the clock */
    struct reviewed_thread reviewed[THREAD_SLOTS];
    uint64_t noted_at[THREAD_SLOTS];
    uint64_t doubted_at;
};

struct takeover *takeover_new(const struct source_options *options, struct event_queue *queue,
                              struct clock_switch clock)
{
    struct takeover *takeover = xcalloc(1, sizeof *takeover);
    takeover->options = *options;
    takeover->queue = queue;
    takeover->clock = clock;
    pthread_mutex_init(&takeover->lock, NULL);
    pthread_mutex_init(&takeover->clock_lock, NULL);
    return takeover;
}

void takeover_free(struct takeover *takeover)
{
    if (takeover && takeover->tracer)
        tracer_stop(takeover->tracer);
    free(takeover);
}

/* Called with `clock_lock`. */
static void set_covered(struct takeover *takeover, bool is_covered, uint64_t now)
{
    takeover->uncovered_at = is_covered ? takeover->uncovered_at : now;
    bool should_rest = now > takeover->uncovered_at + STEADY_NS;
    if (should_rest != takeover->clock_rests)
        takeover->clock.set_running(takeover->clock.source, !should_rest);
    takeover->clock_rests = should_rest;
}

static void wake_clock(void *context)
{
    struct takeover *takeover = context;
    pthread_mutex_lock(&takeover->clock_lock);
    set_covered(takeover, false, clock_now());
    pthread_mutex_unlock(&takeover->clock_lock);
}

void takeover_rest_clock(struct takeover *takeover, const struct map *threads, uint64_t now)
{
    struct script_reader *scripts = takeover->options.scripts;
    bool is_covered = takeover->tracer && scripts && threads->count &&
                      threads->count <= MOST_THREADS_AT_REST &&
                      scripts->has_interpreter(scripts, (uint32_t)takeover->options.target->pid);
    pthread_mutex_lock(&takeover->clock_lock);
    map_for_each (thread, threads)
        is_covered = is_covered && tracer_log_was_sampled(tracer_get_log(takeover->tracer),
                                                          (uint32_t)thread->key, now);
    set_covered(takeover, is_covered, now);
    pthread_mutex_unlock(&takeover->clock_lock);
}

static void start(struct takeover *takeover)
{
    struct tracer *tracer = NULL;
    AUTO_ERROR struct error *error =
        error_wrap(tracer_start(&takeover->options, takeover->queue, false, &tracer),
                   "Deep stacks stay truncated, and time in the kernel has no callers");
    if (error)
        event_queue_warn(takeover->queue, "%s", error->message);
    else
        tracer_log_watch_gaps(tracer_get_log(tracer), wake_clock, takeover);
    takeover->tracer = tracer;
    takeover->was_started = true;
}

/* The recording of a whole machine or container stops nobody's threads. */
static bool may_stop(const struct takeover *takeover, uint32_t pid)
{
    const struct target *target = takeover->options.target;
    return (target->kind == TARGET_LAUNCHED || target->kind == TARGET_PROCESS) &&
           (!target->alone || pid == (uint32_t)target->pid);
}

/* A shallow thread has a short copy too, when a tick finds it waiting for a new page of stack. */
static bool is_repeated(struct takeover *takeover, uint32_t tid)
{
    uint64_t now = clock_now(), before = takeover->noted_at[tid % THREAD_SLOTS];
    takeover->noted_at[tid % THREAD_SLOTS] = now;
    return before &&
           now - before < REPEAT_PERIODS * SECOND / LESSER(takeover->options.frequency, 1000);
}

static struct tracer *started_tracer(struct takeover *takeover)
{
    pthread_mutex_lock(&takeover->lock);
    if (!takeover->was_started)
        start(takeover);
    pthread_mutex_unlock(&takeover->lock);
    return takeover->tracer;
}

void takeover_note_depth(struct takeover *takeover, uint32_t pid, uint32_t tid, bool too_deep)
{
    if (too_deep && may_stop(takeover, pid) && is_repeated(takeover, tid) &&
        started_tracer(takeover))
        tracer_note_deep(takeover->tracer, pid, tid);
}

void takeover_note_mapping(struct takeover *takeover, uint32_t pid)
{
    struct script_reader *scripts = takeover->options.scripts;
    if (scripts && scripts->has_interpreter(scripts, pid) && may_stop(takeover, pid) &&
        started_tracer(takeover))
        tracer_note_deep(takeover->tracer, pid, pid);
}

void takeover_note_kernel_time(struct takeover *takeover, uint32_t pid, uint32_t tid)
{
    if (may_stop(takeover, pid) && started_tracer(takeover))
        tracer_note_kernel_time(takeover->tracer, pid, tid);
}

bool takeover_ask_for_vectors(struct takeover *takeover, uint32_t pid, uint32_t tid)
{
    if (!may_stop(takeover, pid) || !started_tracer(takeover))
        return false;
    tracer_ask_for_vectors(takeover->tracer, pid, tid);
    return true;
}

static bool ends_elsewhere(struct takeover *takeover, const struct event *tick)
{
    const struct memory_copy *copy = &tick->sample.state.stacks[0];
    struct reviewed_thread *thread = &takeover->reviewed[tick->tid % THREAD_SLOTS];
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
static void review_tick(struct takeover *takeover, struct tracer_log *log, struct event *tick)
{
    if (log && tracer_log_was_sampled(log, tick->tid, tick->time))
        tick->sample.weight = 0;
    else if (may_stop(takeover, tick->pid) && ends_elsewhere(takeover, tick))
        takeover->doubted_at = GREATER(takeover->doubted_at, tick->time);
}

void takeover_review(struct takeover *takeover, struct event *event)
{
    struct tracer_log *log = takeover->tracer ? tracer_get_log(takeover->tracer) : NULL;
    if (event->type == EVENT_SAMPLE && !event->sample.series)
        review_tick(takeover, log, event);
    else if (event->type == EVENT_SWITCH && log)
        event->switched.in_stop = tracer_log_was_stopped(log, event->tid, event->time);
}

void takeover_call_recorder(struct takeover *takeover, uint64_t horizon)
{
    if (takeover->doubted_at)
        event_queue_wake(takeover->queue);
    if (takeover->doubted_at <= horizon)
        takeover->doubted_at = 0;
}

void takeover_set_paused(struct takeover *takeover, bool paused)
{
    pthread_mutex_lock(&takeover->lock);
    takeover->options.paused = paused;
    if (takeover->tracer)
        tracer_set_paused(takeover->tracer, paused);
    pthread_mutex_unlock(&takeover->lock);
    wake_clock(takeover);
}
