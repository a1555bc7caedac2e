/* Ends stops, and asks for those that are not for a sample. */
#include "source/ptrace/state.h"

#include "source/stop/peek.h"

#include <sys/ptrace.h>

void stops_resume(struct tracer *tracer, struct traced_thread *thread, int signal)
{
    uint32_t tid = thread->watch.tid;
    if (tracer->polls_states)
        polled_end_stop(tracer, thread);
    bool is_watched = mend_is_watching(&thread->mend);
    bool should_leave = tracer->closing || thread->process->is_leaving || thread->leaves_early ||
                        thread->mend.is_on_its_own;
    thread->is_disturbed = thread->watch.has_early_copy = false;
    /* Detaching leaves a signal pending, which would cut a call that has just been entered. */
    if (should_leave && thread->mend.stage == MEND_INSIDE)
        stops_disturb(thread);
    thread->is_detached =
        should_leave ? thread->mend.stage != MEND_INSIDE : !is_watched && !siblings_keep(thread);
    if (thread->has_brief_options)
        ptrace(PTRACE_SETOPTIONS, tid, NULL, attach_options(tracer, thread->process));
    thread->has_brief_options = false;
    enum __ptrace_request how = thread->is_detached     ? PTRACE_DETACH
                                : thread->in_group_stop ? PTRACE_LISTEN
                                : is_watched            ? PTRACE_SYSCALL
                                                        : PTRACE_CONT;
    thread->stops_at_calls = how == PTRACE_SYSCALL;
    thread->in_group_stop &= !thread->is_detached;
    if (!tracer->follows)
        tracer_log_set_stopped(&tracer->log, tid, clock_now(), false);
    if (thread->mend.deadline && (!tracer->deadline || thread->mend.deadline < tracer->deadline))
        tracer->deadline = thread->mend.deadline;
    siblings_stop_woken(tracer, thread);
    if (how == PTRACE_LISTEN) /* or gVisor would go on reporting the stop */
        tracee_reap_stop((pid_t)tid);
    thread->resumed_at = clock_now();
    ptrace(how, tid, NULL, (long)signal);
}

bool stops_is_waiting(const struct traced_thread *thread)
{
    return tracee_peek((pid_t)thread->watch.tid).is_stop;
}

void stops_disturb(struct traced_thread *thread)
{
    thread->is_disturbed = true;
    ptrace(PTRACE_INTERRUPT, thread->watch.tid, NULL, NULL);
}

uint64_t stops_keep_deadlines(struct tracer *tracer, uint64_t due)
{
    uint64_t now = clock_now();
    if (tracer->deadline && now >= tracer->deadline) {
        tracer->deadline = 0;
        map_for_each (entry, &tracer->threads) {
            struct traced_thread *thread = entry->pointer;
            uint64_t deadline = thread->mend.deadline;
            if (deadline && now >= deadline)
                stops_disturb(thread);
            else if (deadline && (!tracer->deadline || deadline < tracer->deadline))
                tracer->deadline = deadline;
        }
    }
    return tracer->deadline ? LESSER(due, tracer->deadline) : due;
}

void stops_finish(struct tracer *tracer, uint32_t tid)
{
    struct traced_thread *thread = map_pointer(&tracer->threads, tid);
    if (!thread)
        return;
    /* Any stop takes the place of one that we asked for. */
    thread->interrupted_at = 0;
    if (thread->is_detached && thread->process->is_leaving) {
        thread_die(tracer, thread);
        thread_remove(tracer, thread);
    }
}
