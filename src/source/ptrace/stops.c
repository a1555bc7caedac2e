/* Finds out why a thread has stopped, and answers. */
#include "source/ptrace/state.h"

#include "source/ptrace/lifecycle.h"
#include "source/stop/ignored_signals.h"
#include "source/stop/peek.h"

#include <signal.h>
#include <sys/ptrace.h>

/* At least this long, if it was woken from the wait that it was last seen in. */
static uint64_t time_waited(struct traced_thread *thread)
{
    if (!thread->accounting.blocked || !watch_read_schedule(&thread->watch))
        return 0;
    return thread->watch.schedule.turns == thread->idle_turns + 1 ? clock_now() - thread->idle_since
                                                                  : 0;
}

/* In a call that is watched, its stack cannot change. */
void stops_sample_call(struct tracer *tracer, struct traced_thread *thread)
{
    if (sample_begin(tracer, thread, &thread->mend.home))
        sample_end(tracer, thread);
    thread->interrupted_at = 0;
}

static void sample_or_resume(struct tracer *tracer, struct traced_thread *thread,
                             bool has_registers)
{
    if (thread->mend.met_unmendable)
        aside_from_calls(tracer, thread);
    bool is_sampled =
        has_registers && thread->interrupted_at && sample_begin(tracer, thread, &thread->mend.home);
    stops_resume(tracer, thread, 0);
    if (is_sampled)
        sample_end(tracer, thread);
}

static uint64_t stack_pointer(const struct traced_thread *thread)
{
    struct registers registers = stopped_registers_numbered(&thread->mend.home);
    return registers_sp(&registers);
}

static void handle_trap(struct tracer *tracer, struct traced_thread *thread, int signal)
{
    int delivered = thread->unknown_signal.number;
    thread->unknown_signal.number = 0;
    /* A call that job control cut short returns EINTR without us too. */
    bool was_in_group_stop = thread->in_group_stop;
    thread->in_group_stop = signal != SIGTRAP;
    if (signal != SIGTRAP || was_in_group_stop) {
        stops_resume(tracer, thread, mend_at_signal(&thread->mend, 0));
        return;
    }
    struct script_reader *scripts = tracer->options.scripts;
    if ((thread->watch.has_early_copy = scripts && thread->interrupted_at))
        scripts->copy_early(scripts, &thread->watch);
    uint64_t waited_ns = thread->interrupted_at ? 0 : time_waited(thread);
    bool has_registers = mend_at_interruption(&thread->mend, waited_ns);
    if (delivered && delivered != SIGPIPE && stack_pointer(thread) == thread->unknown_signal.sp)
        siblings_note_signal(tracer, thread, delivered);
    sample_or_resume(tracer, thread, has_registers);
}

/* A thread that has had one turn on a core since its last stop was blocked by stops alone. */
static void account_for_call_stop(struct tracer *tracer, struct traced_thread *thread)
{
    const struct schedule *before = &thread->last_call_stop.schedule,
                          *after = &thread->watch.schedule;
    uint64_t now = clock_now();
    if (!watch_read_schedule(&thread->watch))
        return;
    uint64_t elapsed = now - thread->last_call_stop.time;
    uint64_t ready =
        after->running_ns - before->running_ns + after->runnable_ns - before->runnable_ns;
    if (thread->last_call_stop.time && after->turns == before->turns + 1 && elapsed > ready) {
        thread->accounting.held_ns += elapsed - ready;
        tracer->held_ns += elapsed - ready;
    }
    thread->last_call_stop.time = now;
    thread->last_call_stop.schedule = *after;
}

static void handle_call(struct tracer *tracer, struct traced_thread *thread)
{
    /* A sample accounts for its own stop. */
    if (!thread->interrupted_at && !tracer->polls_states)
        account_for_call_stop(tracer, thread);
    bool is_programs = thread->mend.stage == MEND_OUTSIDE;
    uint64_t waited_ns = thread->mend.stage == MEND_INSIDE ? time_waited(thread) : 0;
    bool has_registers =
        mend_at_call(&thread->mend, thread->interrupted_at || thread->is_disturbed, waited_ns);
    if (!is_programs || thread->mend.stage != MEND_INSIDE || !aside_at_call(tracer, thread))
        sample_or_resume(tracer, thread, has_registers);
}

/* The thread stops again before it runs any code. If it is then where it is now, it has no handler.
 */
static void deliver_unknown_signal(struct tracer *tracer, struct traced_thread *thread, int signal)
{
    signal = mend_at_unknown_signal(&thread->mend, signal);
    thread->unknown_signal.number = signal;
    thread->unknown_signal.sp = stack_pointer(thread);
    siblings_doubt_calls(tracer, thread);
    stops_disturb(thread);
    stops_resume(tracer, thread, signal);
}

static void handle_signal(struct tracer *tracer, struct traced_thread *thread, int signal)
{
    if (!signal_actions_are_shown()) {
        deliver_unknown_signal(tracer, thread, signal);
        return;
    }
    if (!signal_is_ignored(thread->watch.tid, signal)) {
        stops_resume(tracer, thread, mend_at_signal(&thread->mend, signal));
        return;
    }
    mend_at_interruption(&thread->mend, time_waited(thread));
    if (signal != SIGPIPE) /* which goes to the thread that caused it */
        siblings_note_signal(tracer, thread, signal);
    stops_resume(tracer, thread, signal);
}

static void run_hooks(struct tracer *tracer, struct traced_thread *thread, int event)
{
    struct tracer_hooks *hooks = tracer->options.hooks;
    const struct watch *watch = &thread->watch;
    if (!thread->has_stopped && event == PTRACE_EVENT_STOP)
        hooks->born(hooks, watch->pid, watch->tid);
    thread->has_stopped = true;
    if (event == PTRACE_EVENT_STOP && hooks->interrupted(hooks, watch->pid, watch->tid)) {
        mappings_refresh(&thread->process->mappings, tracer->queue, watch->tid);
        hooks->mapped(hooks, watch->pid, watch->tid);
    }
}

static void handle_stop(struct tracer *tracer, struct traced_thread *thread, int status)
{
    int signal = status & 0xff, event = status >> 8;
    if (tracer->polls_states)
        polled_begin_stop(thread, status);
    if (signal == SYSTEM_CALL_STOP) {
        handle_call(tracer, thread);
        return;
    }
    if (event != PTRACE_EVENT_STOP)
        thread->in_group_stop = false;
    struct tracer_hooks *hooks = tracer->options.hooks;
    if (hooks)
        run_hooks(tracer, thread, event);
    if (event != PTRACE_EVENT_STOP)
        sample_at_event(tracer, thread, event);
    switch (event) {
    case 0:
        if (hooks && hooks->signalled(hooks, thread->watch.tid, signal))
            stops_resume(tracer, thread, 0);
        else
            handle_signal(tracer, thread, signal);
        break;
    case PTRACE_EVENT_STOP:
        handle_trap(tracer, thread, signal);
        break;
    case PTRACE_EVENT_EXIT:
        thread_exit(tracer, thread);
        thread->mend = (struct mend){.tid = thread->watch.tid};
        stops_resume(tracer, thread, 0);
        break;
    default:
        lifecycle_at_clone(tracer, thread);
    }
}

static void handle_stranger(uint32_t tid, int status)
{
    bool is_signal = status >> 8 == 0 && status != SYSTEM_CALL_STOP;
    ptrace(PTRACE_DETACH, tid, NULL, is_signal ? (long)status : 0L);
}

bool stops_handle_next(struct tracer *tracer, pid_t chosen)
{
    struct peeked next = tracee_peek(chosen);
    if (!next.tid)
        return false;
    uint32_t tid = (uint32_t)next.tid;
    /* The hooks wait for stops of their own, and so take the SIGCHLD of any others. */
    tracer->has_backlog |= tracer->options.hooks != NULL;
    if (!next.is_stop) {
        lifecycle_at_death(tracer, next.tid);
    } else if (next.status >> 8 == PTRACE_EVENT_EXEC) {
        /* After an exec that changed the thread's id, ptrace refuses until the stop is reaped. */
        tracee_reap_stop(next.tid);
        (tracer->follows ? lifecycle_at_exec : lifecycle_leave_exec)(tracer, tid);
    } else {
        struct traced_thread *thread = map_pointer(&tracer->threads, tid);
        if (!thread && (tracer->follows || next.status >> 8 == PTRACE_EVENT_STOP))
            thread = lifecycle_adopt_early(tracer, tid);
        if (thread)
            handle_stop(tracer, thread, next.status);
        else
            handle_stranger(tid, next.status);
    }
    stops_finish(tracer, tid);
    return true;
}
