/* A round looks at each thread once: it samples those that are blocked and stops those that run.
 * A blocked thread is never stopped, since that would wake it. */
#include "source/ptrace/state.h"

#include "process/procfs.h"
#include "source/obstacle.h"
#include "source/stop/calls/timeout.h"
#include "source/stop/seize.h"

#include <errno.h>
#include <sys/ptrace.h>

enum {
    IDLE_VISITS = 32,   /* in one round; more idle threads than that take turns */
    CROWD_VISITS = 256, /* the same, while they use over a twentieth of a core between them */
    MOST_SPIN_MISSES = 5,
};

#define IDLE_NS (20 * MILLISECOND)
#define IDLE_SETTLEMENT_NS (100 * MILLISECOND)
#define CROWD_CHECK_NS (500 * MILLISECOND)
#define PROMPT_NS (15 * MICROSECOND)
#define SPIN_NS (60 * MICROSECOND)
/* A woken thread gets an idle core within this time. */
#define WAKING_NS (30 * MICROSECOND)
#define SEARCH_REST_NS (10 * MILLISECOND)
#define SEARCH_REST_PER_THREAD_NS (100 * MICROSECOND)

/* Waking from a sleep would double the stop. But spinning is no use when the thread is waiting for
 * a core, perhaps for ours. */
static void await_stop(struct tracer *tracer, struct traced_thread *thread)
{
    /* Where threads are polled, each look for the stop takes longer than all of the spinning. */
    if (tracer->polls_states)
        return;
    if (thread->spins_to_skip) {
        thread->spins_to_skip--;
        tracer->round_has_stopped = true;
        return;
    }
    uint8_t misses = thread->spin_misses;
    thread->spin_misses = 0;
    for (uint64_t end = clock_now() + SPIN_NS; clock_now() < end;)
        if (stops_handle_next(tracer, (pid_t)thread->watch.tid)) {
            tracer->round_has_stopped = true;
            return;
        }
    thread->spin_misses = LESSER(misses + 1, MOST_SPIN_MISSES);
    thread->spins_to_skip = (1 << misses) - 1;
}

/* `code` is the errno of ptrace, or 0 if the thread's files were refused. */
static void warn_of_refusal(struct tracer *tracer, const struct traced_thread *thread, int code)
{
    uint32_t pid = thread->watch.pid;
    if (!tracer_would_warn(tracer, WARNED_OF_REFUSED_STOP))
        return;
    AUTO(obstacle_free)
    struct obstacle obstacle = code ? obstacle_to_ptrace(pid, code) : obstacle_to_memory(pid);
    tracer_warn(tracer, WARNED_OF_REFUSED_STOP, "Process %u %s, because %s. %s", pid,
                tracer->follows ? "was not sampled"
                                : "could not be stopped, so its deep stacks stay truncated, its "
                                  "scripts have no frames and its time in the kernel no callers",
                obstacle.cause, obstacle.remedy);
}

/* A tracer that does not follow is attached only during a stop, and the calls watched after it. */
static bool attach_for_stop(struct tracer *tracer, struct traced_thread *thread)
{
    uint32_t tid = thread->watch.tid;
    if (aside_forbids_attaching(tracer, thread) || !siblings_attach(tracer, thread))
        return false;
    if (!thread->is_detached)
        return true;
    int failure = seize_thread(tid, attach_options(tracer, thread->process));
    if (!failure) {
        thread->is_detached = false;
        return true;
    }
    if (failure != ESRCH && failure != EAGAIN && procfs_status_number(tid, "VmSize") > 0)
        warn_of_refusal(tracer, thread, failure);
    return false;
}

/* For a tracer that does not follow: the thread is sampled no more. */
static void dismiss(struct tracer *tracer, struct traced_thread *thread)
{
    if (thread->is_detached)
        thread_remove(tracer, thread);
    else
        thread_stand_by(tracer, thread);
}

static void interrupt(struct tracer *tracer, struct traced_thread *thread)
{
    uint32_t tid = thread->watch.tid;
    bool needs_stop = thread->mend.stage == MEND_OUTSIDE;
    if (!tracer->follows && needs_stop) {
        if (!attach_for_stop(tracer, thread)) {
            dismiss(tracer, thread);
            return;
        }
        /* Attaching takes as long as a whole turn of some threads. */
        watch_read_schedule(&thread->watch);
        tracer_log_set_stopped(&tracer->log, tid, clock_now(), true);
    }
    uint64_t now = clock_now();
    if (needs_stop && ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0) {
        thread->is_detached |= !tracer->follows; /* by the exec of another thread */
        return;
    }
    /* What counts is whether it is on a core at this moment, which a short run of it outlasts by
     * little. But if we were held up, the reading from before is the closer one. */
    struct schedule before = thread->watch.schedule;
    watch_read_schedule(&thread->watch);
    if (clock_now() > now + PROMPT_NS)
        thread->watch.schedule = before;
    thread->interrupted_at = tracer->round_began;
    thread->request =
        (struct stop_request){.made_at = now,
                              .late_ns = tracer->round_began - tracer->round_due,
                              .follows_death = tracer->reaped_at + WAKING_NS > tracer->round_due};
    if (needs_stop)
        await_stop(tracer, thread);
    else
        stops_sample_call(tracer, thread);
}

static enum off_cpu_outcome look(struct tracer *tracer, struct traced_thread *thread,
                                 struct event **event)
{
    return tracer->polls_states
               ? polled_look(tracer, thread, event)
               : off_cpu_sampler_look(tracer->off_cpu_sampler, &thread->watch, event);
}

static void visit_idle(struct tracer *tracer, struct traced_thread *thread, uint64_t now)
{
    struct accounting *accounting = &thread->accounting;
    accounting_visit(accounting, now, accounting->blocked ? SEEN_SAME_WAIT : SEEN_RUNNING);
    if (thread->process->stays_attached && thread->is_idle)
        siblings_watch_long_wait(tracer, thread);
    /* If it has been woken, its wait for a core is in no total yet. */
    if (accounting->blocked &&
        now - accounting->settled_at > IDLE_SETTLEMENT_NS * LESSER(thread->rounds_per_visit, 10) &&
        look(tracer, thread, NULL) == OFF_CPU_TAKEN) {
        observe_settle(tracer, thread, now, false);
        if (tracer->follows)
            thread_check_name(tracer, thread, now);
    }
}

/* Returns whether it read them, with the thread in a wait. */
static bool read_changing_mappings(struct tracer *tracer, struct traced_thread *thread,
                                   uint64_t now)
{
    struct mappings *mappings = &thread->process->mappings;
    if (!mappings_are_changing(mappings, 0, now) || look(tracer, thread, NULL) != OFF_CPU_TAKEN)
        return false;
    mappings_refresh(mappings, tracer->queue, thread->watch.tid);
    return true;
}

/* Whether it runs only by the tracer's doing: it was in a stop when the round was due, or waited
 * for a core until the round stopped another thread. Where it is then is no random place. */
static bool was_set_going(const struct tracer *tracer, const struct traced_thread *thread,
                          uint64_t queued_ns)
{
    return thread->resumed_at > tracer->round_due ||
           (tracer->round_has_stopped && queued_ns > WAKING_NS);
}

static void visit_active(struct tracer *tracer, struct traced_thread *thread, uint64_t now,
                         uint64_t queued_ns)
{
    struct event *off_cpu = NULL;
    bool wants_stack = tracer->follows && tracer->options.waits;
    bool has_mappings = wants_stack && read_changing_mappings(tracer, thread, now);
    switch (look(tracer, thread, wants_stack ? &off_cpu : NULL)) {
    case OFF_CPU_TAKEN:
        /* In a stop at a system call it looks blocked in that call. */
        if (thread->stops_at_calls && !tracer->polls_states && stops_is_waiting(thread)) {
            free(off_cpu);
            accounting_visit(&thread->accounting, now, SEEN_RUNNING);
            break;
        }
        thread->idle_turns = thread->watch.schedule.turns;
        thread->idle_since = clock_now();
        accounting_visit(&thread->accounting, now, SEEN_NEW_WAIT);
        if (off_cpu)
            observe_off_cpu_sample(tracer, thread, off_cpu, has_mappings);
        break;
    case OFF_CPU_RUNNING:
        if (thread->accounting.blocked)
            timeout_let_pass((struct tracee){thread->watch.tid, thread->watch.machine},
                             &thread->watch.last_call, now - thread->idle_since);
        thread->idle_since = now;
        accounting_visit(&thread->accounting, now, SEEN_RUNNING);
        if (thread->kernel_only_until == STANDS_BY) {
            if (!siblings_keep(thread) && !thread->stops_at_calls)
                stops_disturb(thread); /* to detach */
        } else if (!was_set_going(tracer, thread, queued_ns)) {
            interrupt(tracer, thread);
        }
        break;
    case OFF_CPU_REFUSED:
        warn_of_refusal(tracer, thread, 0);
        if (tracer->follows)
            accounting_visit(&thread->accounting, now, SEEN_RUNNING);
        else
            dismiss(tracer, thread);
        break;
    case OFF_CPU_MISSED:
        accounting_visit(&thread->accounting, now, SEEN_RUNNING);
        break;
    }
}

static void visit_exiting(struct tracer *tracer, struct traced_thread *thread)
{
    /* Nobody is told of a first thread's death until the others have died too. */
    bool is_dead = thread->watch.tid == thread->watch.pid && thread->process->live_count &&
                   procfs_leader_has_exited(thread->watch.pid);
    observe_exiting(tracer, thread);
    if (is_dead)
        thread_die(tracer, thread);
}

/* For a thread that was last running, and on another core than the tracer. */
static void rehearse_stop(struct tracer *tracer, struct traced_thread *thread)
{
    if (tracer->polls_states || thread->spin_misses || thread->kernel_only_until ||
        thread->accounting.blocked || !thread->accounting.has_sample)
        return;
    struct registers last = stopped_registers_numbered(&thread->mend.home);
    stack_copy_rehearse(&tracer->copy, &thread->watch, registers_sp(&last),
                        tracer->options.scripts);
}

static void visit(struct tracer *tracer, struct traced_thread *thread)
{
    struct watch *watch = &thread->watch;
    if (thread->is_exiting) {
        visit_exiting(tracer, thread);
        return;
    }
    rehearse_stop(tracer, thread);
    uint64_t runnable_before = watch->schedule.runnable_ns;
    bool exists = tracer->polls_states ? polled_read_schedule(thread) : watch_read_schedule(watch);
    uint64_t now = clock_now();
    uint64_t queued_ns = thread->is_idle ? 0 : watch->schedule.runnable_ns - runnable_before;
    thread->period =
        GREATER(tracer->period, thread->rounds_per_visit > 1 ? now - thread->accounting.visited_at
                                                             : tracer->round_length);
    watch->wants_depth =
        !thread->kernel_only_until && watch->schedule.running_ns < thread->deep_until;
    bool is_wanted = watch->wants_depth || tracer->round_began < thread->kernel_only_until;
    bool was_detached = thread->is_detached;
    if (!tracer->follows && (!exists || !is_wanted)) {
        dismiss(tracer, thread);
        if (was_detached)
            return;
    }
    if (!tracer->follows && !was_detached && watch->tid == watch->pid)
        siblings_attach(tracer, thread);
    if (exists && watch->schedule.turns == thread->idle_turns)
        visit_idle(tracer, thread, now);
    else if (exists)
        visit_active(tracer, thread, now, queued_ns);
}

static void visit_workers(struct tracer *tracer, struct traced_process *process)
{
    struct workers *workers = &process->workers;
    uint64_t rest = SEARCH_REST_NS + SEARCH_REST_PER_THREAD_NS * process->thread_count;
    if (process->has_run && tracer->round_began > workers->searched_at + rest) {
        workers_search(workers, tracer->queue, &tracer->threads, process->thread_count);
        process->has_run = false;
    }
    process->has_run |= workers_visit(workers, tracer->queue, IDLE_VISITS);
}

static bool is_due(struct tracer *tracer, struct traced_thread *thread, uint32_t idle_stride)
{
    if (thread->is_exiting)
        return true;
    if (thread->interrupted_at)
        thread->request.missed_ns += tracer->period;
    if (thread->interrupted_at ||
        (tracer->follows ? thread->phase != THREAD_LIVE : thread->phase == THREAD_ENDED))
        return false;
    thread->is_idle =
        thread->accounting.blocked && thread->idle_since + IDLE_NS < tracer->round_began;
    thread->rounds_per_visit = thread->is_idle ? idle_stride : 1;
    tracer->idle_count += thread->is_idle;
    return (tracer->round + thread->watch.tid) % thread->rounds_per_visit == 0;
}

static uint32_t rounds_per_idle_visit(struct tracer *tracer)
{
    uint64_t elapsed = tracer->round_began - tracer->idle_checked_at;
    tracer->has_busy_crowd |= tracer->idle_running_ns > GREATER(elapsed, IDLE_NS) / 20;
    if (elapsed > CROWD_CHECK_NS) {
        tracer->has_busy_crowd = tracer->idle_running_ns > elapsed / 20;
        tracer->idle_running_ns = 0;
        tracer->idle_checked_at = tracer->round_began;
    }
    return 1 +
           (uint32_t)(tracer->idle_count / (tracer->has_busy_crowd ? CROWD_VISITS : IDLE_VISITS));
}

void round_run(struct tracer *tracer)
{
    uint32_t idle_stride = rounds_per_idle_visit(tracer);
    AUTO(vector_free) struct ids due = {0};
    tracer->round++;
    tracer->idle_count = 0;
    tracer->is_kernel_only = tracer->only_stands_by = true;
    map_for_each (entry, &tracer->threads) {
        const struct traced_thread *thread = entry->pointer;
        if (is_due(tracer, entry->pointer, idle_stride))
            vector_push(&due, (uint32_t)entry->key);
        tracer->is_kernel_only &= thread->kernel_only_until != 0;
        tracer->only_stands_by &= thread->kernel_only_until == STANDS_BY;
    }

    /* A stop gives its core to another thread, so totals are read before the first one too. */
    tracer->round_has_stopped = false;
    for (size_t i = 0; due.count > 1 && i < due.count; i++) {
        struct traced_thread *thread = map_pointer(&tracer->threads, due.items[i]);
        if (!thread->is_idle)
            watch_read_schedule(&thread->watch);
    }
    /* A stop may turn out to be a fork or an exit, which changes the map. */
    size_t first = due.count ? random_below(&tracer->random, due.count) : 0;
    for (size_t i = 0; i < due.count; i++) {
        struct traced_thread *thread =
            map_pointer(&tracer->threads, due.items[(first + i) % due.count]);
        if (thread)
            visit(tracer, thread);
    }
    if (tracer->follows && !tracer->polls_states)
        map_for_each (entry, &tracer->processes)
            visit_workers(tracer, entry->pointer);
    uint64_t now = clock_now();
    tracer->round_length = now - tracer->round_began;
    vector_for_each (tid, &due) {
        struct traced_thread *thread = map_pointer(&tracer->threads, *tid);
        if (thread)
            thread->request.round_ended_at = now;
    }
}
