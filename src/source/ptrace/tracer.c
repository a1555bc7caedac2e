/* The tracer's thread: it sleeps until a random moment, runs a round, and meanwhile answers stops.
 */
#include "source/ptrace/state.h"

#include "base/system/thread.h"
#include "process/procfs.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>

enum {
    LEAST_REST = 3, /* rounds are at least this many times their cost apart */
    /* Rounds that only look for time in the kernel are rarer, and cost less. */
    KERNEL_ONLY_PERIODS = 2,
    KERNEL_ONLY_REST = 20,
    VECTOR_STOPS = 4,
    LEAVING_ATTEMPTS = 8,
    /* Faster would slow the program much, since gVisor's stops are costly. Slower would lengthen
     * timeouts, which start anew when their wait is looked at. */
    POLLING_FREQUENCY = 200,
    COST_MEMORY = 32,    /* in rounds */
    STOPS_AT_A_TIME = 64 /* so that a storm of them does not put rounds off */
};

#define PAUSED_ROUND_NS (20 * MILLISECOND)
#define MOVE_REST_NS (20 * MILLISECOND)
#define SHORT_MOVE_REST_NS (4 * MILLISECOND)
/* A round that is so late had to wait for its core. */
#define CROWDED_DELAY_NS MILLISECOND
#define SHORT_RUN_NS (100 * MILLISECOND)
#define KERNEL_NOTE_NS SECOND
#define VECTOR_NOTE_NS (100 * MILLISECOND)
#define MENDING_NS (250 * MILLISECOND)
#define CLOSING_NS SECOND

static void take_over(struct tracer *tracer, uint32_t pid, uint32_t tid)
{
    attach_for_scripts(tracer, pid);
    struct traced_thread *thread = map_pointer(&tracer->threads, tid);
    if (!thread || thread->kernel_only_until)
        thread_take_over(tracer, thread ? thread : thread_add(tracer, pid, tid));
}

static void look_in_kernel(struct tracer *tracer, uint32_t pid, uint32_t tid)
{
    struct traced_thread *thread = map_pointer(&tracer->threads, tid);
    if (thread && !thread->kernel_only_until)
        return;
    thread = thread ? thread : thread_add(tracer, pid, tid);
    thread->kernel_only_until = clock_now() + KERNEL_NOTE_NS;
    thread->is_vectors_only = false;
}

static void look_at_vectors(struct tracer *tracer, uint32_t pid, uint32_t tid)
{
    struct traced_thread *thread = map_pointer(&tracer->threads, tid);
    if (!thread && !tracer->follows) {
        thread = thread_add(tracer, pid, tid);
        thread->is_vectors_only = true;
    }
    if (thread && thread->is_vectors_only)
        thread->kernel_only_until = clock_now() + VECTOR_NOTE_NS;
    if (thread)
        thread->vector_stops = VECTOR_STOPS;
}

static void take_notes(struct tracer *tracer)
{
    pthread_mutex_lock(&tracer->notes_lock);
    AUTO(map_free) struct map notes = tracer->deep_notes, kernel_notes = tracer->kernel_notes;
    AUTO(map_free) struct map vector_notes = tracer->vector_notes;
    tracer->deep_notes = tracer->kernel_notes = tracer->vector_notes = (struct map){0};
    pthread_mutex_unlock(&tracer->notes_lock);
    tracer->takes_samples |= notes.count || kernel_notes.count;
    map_for_each (note, &vector_notes)
        look_at_vectors(tracer, (uint32_t)note->value, (uint32_t)note->key);
    map_for_each (note, &kernel_notes)
        look_in_kernel(tracer, (uint32_t)note->value, (uint32_t)note->key);
    map_for_each (note, &notes) {
        struct traced_thread *thread = map_pointer(&tracer->threads, note->key);
        if (!tracer->follows)
            take_over(tracer, (uint32_t)note->value, (uint32_t)note->key);
        else if (thread)
            thread->deep_until = thread->watch.schedule.running_ns + DEPTH_MEMORY_NS;
    }
}

static void change_pause(struct tracer *tracer)
{
    map_for_each (entry, &tracer->threads) {
        struct traced_thread *thread = entry->pointer;
        if (thread->phase != THREAD_LIVE)
            continue;
        if (tracer->paused)
            observe_reopen(tracer, thread);
        else
            observe_close(tracer, thread);
    }
    tracer->paused = !tracer->paused;
}

static void advance_queue(struct tracer *tracer, uint64_t now)
{
    uint64_t complete = now;
    map_for_each (entry, &tracer->processes) {
        struct mappings *mappings = &((struct traced_process *)entry->pointer)->mappings;
        /* One that is due is left to the next observation for a while, which then is in no doubt.
         */
        if (mappings->held.count && now >= mappings->due_at + 2 * tracer->period)
            mappings_refresh(mappings, tracer->queue, mappings->pid);
        if (mappings->held.count)
            complete = LESSER(complete, mappings->read_at);
    }
    event_queue_advance(tracer->queue, complete - 1);
}

static void pace(struct tracer *tracer, uint64_t cost)
{
    uint64_t asked = SECOND / tracer->options.frequency;
    /* One slow round, such as the first look at a new library, is no reason to slow down. */
    cost = LESSER(cost, 2 * tracer->period);
    tracer->round_cost = (tracer->round_cost * (COST_MEMORY - 1) + cost) / COST_MEMORY;
    tracer->period = tracer->is_kernel_only ? GREATER(KERNEL_ONLY_PERIODS * asked,
                                                      KERNEL_ONLY_REST * tracer->round_cost)
                                            : GREATER(asked, LEAST_REST * tracer->round_cost);
}

/* On the target's own core, all of a round's work adds to the stop. The scheduler tends to keep two
 * threads that wake each other together, even beside an idle core. */
static void move_to_other_core(struct tracer *tracer)
{
    uint64_t now = clock_now();
    struct traced_thread *displaced = map_pointer(&tracer->threads, tracer->displaced);
    tracer->displaced = 0;
    /* Where several threads are busy, a move may only displace another. */
    bool is_alone = tracer->threads.count <= tracer->idle_count + 1;
    if (!displaced || now < tracer->moved_at + (is_alone ? SHORT_MOVE_REST_NS : MOVE_REST_NS))
        return;
    tracer->moved_at = now;
    int here = sched_getcpu();
    thread_keep_off_cpu(&tracer->binding, here);
    if (sched_getcpu() != here && is_alone)
        displaced->spin_misses = displaced->spins_to_skip = 0;
}

/* Returns when the next is due. */
static uint64_t run_round(struct tracer *tracer, uint64_t now, uint64_t delay)
{
    take_notes(tracer);
    if (delay > CROWDED_DELAY_NS)
        thread_unbind(&tracer->binding);
    if (tracer->paused || !tracer->threads.count) {
        if (tracer->follows)
            advance_queue(tracer, now);
        return now + (tracer->follows ? PAUSED_ROUND_NS : SECOND);
    }
    uint64_t cpu = cost_clock_now();
    tracer->round_began = now;
    tracer->round_due = now - delay;
    bool has_room = !event_queue_is_full(tracer->queue);
    if (has_room)
        round_run(tracer);
    if (!tracer->is_kernel_only) {
        tracer->sampled_ns += tracer->period + LESSER(delay, PAUSED_ROUND_NS);
        tracer->sampled_rounds += has_room;
    }
    if (tracer->follows) {
        advance_queue(tracer, now);
        if (now > tracer->moved_at + MOVE_REST_NS && !tracer->displaced)
            thread_offer_cpu();
    }
    pace(tracer, cost_clock_now() - cpu);
    if (tracer->only_stands_by && !tracer->follows)
        return now + PAUSED_ROUND_NS;
    return now + tracer->period / 4 + random_below(&tracer->random, tracer->period * 3 / 2);
}

/* Returns whether another thread asked for something. */
static bool answer_stops_until(struct tracer *tracer, int signals, uint64_t deadline)
{
    uint64_t now = clock_now();
    struct pollfd waits[] = {{signals, POLLIN, 0}, {tracer->wake, POLLIN, 0}};
    struct timespec rest =
        clock_timespec(tracer->has_backlog || now > deadline ? 0 : deadline - now);
    ppoll(waits, LENGTH(waits), &rest, NULL);

    struct signalfd_siginfo signal;
    if (waits[0].revents && read(signals, &signal, sizeof signal) == sizeof signal) {
        stops_handle_next(tracer, (pid_t)signal.ssi_pid);
        tracer->has_backlog = true;
    }
    for (int i = 0; i < STOPS_AT_A_TIME && tracer->has_backlog; i++)
        tracer->has_backlog = stops_handle_next(tracer, -1);
    aside_release_calls(tracer);
    eventfd_t count;
    return waits[1].revents && eventfd_read(tracer->wake, &count) == 0;
}

/* Returns when to ask again, which is `due` at the latest. */
static uint64_t poll_hooks(struct tracer *tracer, uint64_t due)
{
    struct tracer_hooks *hooks = tracer->options.hooks;
    if (!hooks)
        return due;
    AUTO(vector_free) struct ids waiting = {0};
    uint64_t next = clock_now() + hooks->poll(hooks, &waiting);
    vector_for_each (tid, &waiting) {
        struct traced_thread *thread = map_pointer(&tracer->threads, *tid);
        if (thread)
            stops_disturb(thread);
    }
    return LESSER(due, next);
}

static void sample_until_stopped(struct tracer *tracer, int signals)
{
    for (uint64_t due = clock_now(); !tracer->wants_stop;) {
        uint64_t until = stops_keep_deadlines(tracer, poll_hooks(tracer, due));
        bool is_asked = answer_stops_until(tracer, signals, until);
        move_to_other_core(tracer);
        if (is_asked) {
            if (tracer->wants_pause != tracer->paused)
                change_pause(tracer);
            due = LESSER(due, clock_now() + random_below(&tracer->random, tracer->period));
        }
        uint64_t now = clock_now();
        if (now >= due)
            due = run_round(tracer, now, now - due);
    }
}

/* Whether it is about to stop, and would be harmed if it lost its tracer there. */
static bool may_stop(const struct traced_thread *thread)
{
    bool expects_signal =
        !thread->is_detached && !thread->in_group_stop && thread_gets_ignored_signals(thread);
    return thread->phase != THREAD_ENDED &&
           (thread->interrupted_at || thread->is_disturbed || expects_signal ||
            (thread->stops_at_calls && thread->mend.stage != MEND_INSIDE));
}

static bool is_leaving_early(const struct traced_thread *thread)
{
    return thread->leaves_early && may_stop(thread);
}

static bool is_on_its_way(const struct traced_thread *thread)
{
    return thread->phase != THREAD_ENDED && thread->mend.is_detour &&
           (thread->is_disturbed || thread->mend.stage == MEND_ENTERING);
}

static bool is_being_mended(const struct traced_thread *thread)
{
    return thread->phase != THREAD_ENDED && mend_is_unfinished(&thread->mend);
}

/* A step has taken a socket's error, which belongs to the thread's next call. */
static bool is_owed_error(const struct traced_thread *thread)
{
    return is_being_mended(thread) && !thread->mend.is_detour;
}

static void answer_stops_while(struct tracer *tracer, int signals,
                               bool (*holds)(const struct traced_thread *), uint64_t patience)
{
    bool any = true;
    for (uint64_t end = clock_now() + patience, until = 0; any && clock_now() < end;) {
        answer_stops_until(tracer, signals, until);
        until = stops_keep_deadlines(tracer, clock_now() + MILLISECOND);
        any = false;
        map_for_each (entry, &tracer->threads)
            any |= holds(entry->pointer);
    }
}

bool tracer_would_warn(const struct tracer *tracer, enum tracer_warning warning)
{
    return !(tracer->warned & warning) && (tracer->follows || tracer->takes_samples);
}

void tracer_warn(struct tracer *tracer, enum tracer_warning warning, const char *format, ...)
{
    if (!tracer_would_warn(tracer, warning))
        return;
    tracer->warned |= warning;
    va_list arguments;
    va_start(arguments, format);
    event_queue_vwarn(tracer->queue, format, arguments);
    va_end(arguments);
}

static void report_rate(struct tracer *tracer)
{
    uint32_t asked = tracer->options.frequency;
    double achieved =
        (double)tracer->sampled_rounds * SECOND / (double)GREATER(tracer->sampled_ns, 1);
    bool was_refused = !tracer->follows && tracer->warned & WARNED_OF_REFUSED_STOP;
    if (!was_refused && tracer->sampled_ns > SHORT_RUN_NS && achieved < 0.7 * asked)
        tracer_warn(tracer, WARNED_OF_RATE,
                    "%s at about %.0f Hz instead of %u Hz, because of many busy threads, deep "
                    "stacks or a busy machine. Each sample weighs more.",
                    tracer->follows ? "ptrace sampled" : "Deep stacks and scripts were sampled",
                    achieved, asked);
}

static void report_delay(struct tracer *tracer)
{
    if (tracer->held_ns > GREATER(tracer->running_ns / 10, 20 * MILLISECOND))
        tracer_warn(tracer, WARNED_OF_DELAY,
                    "Threads stood still for %.0f ms in dwell's stops. That time shows as waiting "
                    "for a core. A lower -F makes fewer stops for samples.",
                    (double)tracer->held_ns / MILLISECOND);
}

/* A step that is cut while it is blocked is replaced by ones that need no tracer. */
static void leave_steps(struct tracer *tracer, int signals)
{
    bool any = true;
    for (int attempt = 0; any && attempt < LEAVING_ATTEMPTS; attempt++) {
        any = false;
        map_for_each (entry, &tracer->threads) {
            struct traced_thread *thread = entry->pointer;
            thread->mend.is_ending = true;
            if (!thread->mend.is_detour || thread->mend.deadline || thread->phase == THREAD_ENDED)
                continue;
            any = true;
            if (thread->mend.stage == MEND_INSIDE)
                stops_disturb(thread);
        }
        if (any)
            answer_stops_while(tracer, signals, is_on_its_way, CLOSING_NS);
    }
}

/* The end of this thread detaches every tracee. Unlike PTRACE_DETACH, that needs no stop. */
static void let_go(struct tracer *tracer, int signals)
{
    tracer->has_backlog = true;
    answer_stops_while(tracer, signals, is_being_mended, MENDING_NS);
    leave_steps(tracer, signals);
    answer_stops_while(tracer, signals, is_owed_error, MENDING_NS);
    /* Once the first threads are untraced, no ignored signal gets in to wake the others. */
    map_for_each (entry, &tracer->threads) {
        struct traced_thread *thread = entry->pointer;
        thread->leaves_early = thread->watch.tid == thread->watch.pid;
        if (is_leaving_early(thread))
            stops_disturb(thread);
    }
    answer_stops_while(tracer, signals, is_leaving_early, CLOSING_NS);
    tracer->closing = true;
    map_for_each (entry, &tracer->threads)
        if (may_stop(entry->pointer))
            stops_disturb(entry->pointer);
    answer_stops_while(tracer, signals, may_stop, CLOSING_NS);

    AUTO(vector_free) struct ids tids = {0};
    map_for_each (entry, &tracer->threads)
        vector_push(&tids, (uint32_t)entry->key);
    vector_for_each (tid, &tids)
        thread_remove(tracer, map_pointer(&tracer->threads, *tid));
    report_rate(tracer);
    report_delay(tracer);
}

static sigset_t own_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    return set;
}

static void *trace(void *argument)
{
    struct tracer *tracer = argument;
    sigset_t own = own_signals();
    AUTO_CLOSE int signals = signalfd(-1, &own, SFD_NONBLOCK | SFD_CLOEXEC);
    struct error *failure = signals < 0 || tracer->wake < 0 ? error_errno("cannot start tracing")
                            : tracer->follows               ? attach_target(tracer)
                                                            : NULL;
    tracer->failure = failure;
    sem_post(&tracer->started);
    if (failure)
        return NULL;
    thread_become_prompt();
    if (tracer->polls_states)
        tracer_warn(tracer, WARNED_OF_POLLING,
                    "This kernel, like gVisor's, keeps no scheduler statistics. So CPU time and "
                    "waits are estimated from the samples, at %d Hz whatever -F says, and waiting "
                    "for a core counts as CPU time.",
                    POLLING_FREQUENCY);
    sample_until_stopped(tracer, signals);
    let_go(tracer, signals);
    return NULL;
}

static void tracer_free(struct tracer *tracer)
{
    string_map_free(&tracer->habits);
    map_free(&tracer->left_alone);
    vector_free(&tracer->held_calls);
    tracer_log_free(&tracer->log);
    map_free(&tracer->deep_notes);
    map_free(&tracer->vector_notes);
    map_free(&tracer->kernel_notes);
    map_free(&tracer->early);
    map_free(&tracer->processes);
    map_free(&tracer->threads);
    stack_copy_free(&tracer->copy);
    off_cpu_sampler_free(tracer->off_cpu_sampler);
    auto_close(&tracer->wake);
    free(tracer);
}

struct error *tracer_start(const struct source_options *options, struct event_queue *queue,
                           bool follows, struct tracer **result)
{
    bool polls_states = !kernel_keeps_schedule();
    if (polls_states && !follows)
        return error_new("this kernel has no /proc/PID/schedstat (CONFIG_SCHED_INFO)");
    struct tracer *tracer = xcalloc(1, sizeof *tracer);
    tracer->options = *options;
    tracer->queue = queue;
    tracer->follows = follows;
    tracer->polls_states = polls_states;
    if (polls_states)
        tracer->options.frequency = POLLING_FREQUENCY;
    tracer->off_cpu_sampler = off_cpu_sampler_new(options->scripts);
    tracer->random = random_fresh();
    tracer->wants_pause = tracer->paused = options->paused;
    tracer->period = SECOND / tracer->options.frequency;
    tracer->wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    sem_init(&tracer->started, 0, 0);

    sigset_t own = own_signals();
    pthread_sigmask(SIG_BLOCK, &own, NULL);
    struct error *error = thread_start(&tracer->thread, trace, tracer);
    while (!error && sem_wait(&tracer->started) != 0)
        continue;
    if (!error && (error = tracer->failure))
        pthread_join(tracer->thread, NULL);
    if (error)
        tracer_free(tracer);
    else
        *result = tracer;
    return error;
}

void tracer_stop(struct tracer *tracer)
{
    tracer->wants_stop = true;
    eventfd_write(tracer->wake, 1);
    pthread_join(tracer->thread, NULL);
    tracer_free(tracer);
}

void tracer_set_paused(struct tracer *tracer, bool paused)
{
    tracer->wants_pause = paused;
    eventfd_write(tracer->wake, 1);
}

void tracer_note_deep(struct tracer *tracer, uint32_t pid, uint32_t tid)
{
    pthread_mutex_lock(&tracer->notes_lock);
    bool is_repeated = map_find(&tracer->deep_notes, tid);
    map_insert(&tracer->deep_notes, tid)->value = pid;
    pthread_mutex_unlock(&tracer->notes_lock);
    if (!tracer->follows && !is_repeated && !tracer_log_was_sampled(&tracer->log, tid, clock_now()))
        eventfd_write(tracer->wake, 1);
}

void tracer_ask_for_vectors(struct tracer *tracer, uint32_t pid, uint32_t tid)
{
    pthread_mutex_lock(&tracer->notes_lock);
    map_insert(&tracer->vector_notes, tid)->value = pid;
    pthread_mutex_unlock(&tracer->notes_lock);
    if (!tracer->follows)
        eventfd_write(tracer->wake, 1);
}

void tracer_note_kernel_time(struct tracer *tracer, uint32_t pid, uint32_t tid)
{
    pthread_mutex_lock(&tracer->notes_lock);
    map_insert(&tracer->kernel_notes, tid)->value = pid;
    pthread_mutex_unlock(&tracer->notes_lock);
    eventfd_write(tracer->wake, 1);
}

struct tracer_log *tracer_get_log(struct tracer *tracer)
{
    return &tracer->log;
}
