#include "source/ptrace/state.h"

#include "source/stop/peek.h"
#include "source/stop/privileged.h"

#include <sys/ptrace.h>

/* A thread that cannot be interrupted, as on a dead disk, must not hold the others for ever. */
#define PATIENCE_NS (2 * SECOND)

static void watch_by_habit(struct tracer *tracer, struct traced_thread *thread)
{
    if (thread->process->habit == SENDS_BATCHES)
        tracer_warn(tracer, WARNED_OF_WATCHING,
                    "Process %u uses sendmmsg, which can lose bytes when gVisor stops it. All its "
                    "calls were watched instead, which slowed each by two stops.",
                    thread->watch.pid);
    if (thread->process->habit == TRACES_ITSELF || thread->process->habit == SENDS_BATCHES)
        mend_watch_always(&thread->mend);
}

static void leave(struct tracer *tracer, struct traced_thread *thread, const char *reason)
{
    thread->process->is_leaving = true;
    thread_check_name(tracer, thread, clock_now());
    tracer_warn(tracer, WARNED_OF_LEAVING, "%s (%u) was not sampled from %s.", thread->name,
                thread->watch.pid, reason);
}

static void leave_for_rights(struct tracer *tracer, struct traced_thread *thread)
{
    leave(tracer, thread, "its exec of a setuid file on: traced, it would not get its rights");
}

void aside_at_launch(struct tracer *tracer, struct traced_thread *thread)
{
    tracer->watches_births = privileged_files_are_hidden();
    if (tracer->watches_births) {
        mend_watch_until_exec(&thread->mend);
        stops_disturb(thread);
    }
}

void aside_at_attach(struct tracer *tracer, struct traced_thread *thread)
{
    if (thread->process->thread_count == 1)
        thread->process->habit = tracing_habit_of(&tracer->habits, thread->watch.tid);
    watch_by_habit(tracer, thread);
    if (thread->process->habit == TRACES_ITSELF)
        stops_disturb(thread);
}

void aside_inherit(struct tracer *tracer, struct traced_thread *thread, uint32_t parent_pid)
{
    const struct traced_process *parent = map_pointer(&tracer->processes, parent_pid);
    if (parent && parent != thread->process) {
        thread->process->habit = parent->habit;
        if (parent->habit || tracer->watches_births)
            mend_watch_until_exec(&thread->mend);
    }
    watch_by_habit(tracer, thread);
}

void aside_at_exec(struct tracer *tracer, struct traced_thread *thread)
{
    if (privileged_execute_again(thread->watch.tid))
        leave_for_rights(tracer, thread);
    thread->process->habit = tracing_habit_of(&tracer->habits, thread->watch.tid);
    watch_by_habit(tracer, thread);
}

static struct traced_thread *find_wanted(struct tracer *tracer, struct traced_thread *thread)
{
    const struct mend *mend = &thread->mend;
    if (tracer->watches_births &&
        privileged_is_executing(mend->tid, mend->home.machine, &mend->call)) {
        leave_for_rights(tracer, thread);
        return thread;
    }
    struct traced_thread *wanted = map_pointer(
        &tracer->threads, tracing_wanted_by(mend->tid, mend->home.machine, &mend->call));
    if (wanted)
        leave(tracer, wanted,
              wanted->process->habit == TRACES_ITSELF
                  ? "its check for leaks on, which has to trace it"
                  : "the moment when the program began to trace it");
    return wanted;
}

bool aside_at_call(struct tracer *tracer, struct traced_thread *thread)
{
    struct traced_thread *wanted =
        thread->process->stays_attached ? find_wanted(tracer, thread) : NULL;
    if (!wanted)
        return false;
    map_for_each (entry, &tracer->threads) {
        struct traced_thread *other = entry->pointer;
        if (other != thread && other->process == wanted->process)
            stops_disturb(other);
    }
    /* So that it is not reported again while it is held. */
    tracee_reap_stop((pid_t)thread->watch.tid);
    struct held_call held = {thread->watch.tid, wanted->watch.pid, clock_now() + PATIENCE_NS};
    vector_push(&tracer->held_calls, held);
    return true;
}

static bool is_ready(const struct tracer *tracer, const struct held_call *held,
                     const struct traced_thread *thread)
{
    const struct traced_process *wanted = map_pointer(&tracer->processes, held->wanted_pid);
    return !wanted || wanted->live_count <= (size_t)(wanted == thread->process) ||
           tracer->closing || clock_now() > held->until;
}

void aside_release_calls(struct tracer *tracer)
{
    for (size_t i = tracer->held_calls.count; i--;) {
        struct held_call held = tracer->held_calls.items[i];
        struct traced_thread *thread = map_pointer(&tracer->threads, held.tid);
        if (thread && !is_ready(tracer, &held, thread))
            continue;
        tracer->held_calls.items[i] = tracer->held_calls.items[--tracer->held_calls.count];
        if (!thread)
            continue;
        /* None of these calls is cut short by a signal, so it can be detached at the entry. */
        mend_at_event(&thread->mend);
        stops_resume(tracer, thread, 0);
        stops_finish(tracer, held.tid);
    }
}

void aside_from_calls(struct tracer *tracer, struct traced_thread *thread)
{
    thread->mend.met_unmendable = false;
    tracer_warn(
        tracer, WARNED_OF_WATCHING,
        thread->process->stays_attached
            ? "Thread %u makes a system call that a stop would cut short. All its calls were "
              "watched instead, which slowed each by two stops."
            : "Thread %u makes a system call that a stop would cut short, so it was stopped "
              "no more: its deep stacks stay truncated.",
        thread->watch.tid);
    procfs_forget_ended(&tracer->left_alone, &tracer->left_alone_left, false);
    if (thread->process->stays_attached)
        mend_watch_always(&thread->mend);
    else
        map_insert(&tracer->left_alone, thread->watch.tid);
}

bool aside_forbids_attaching(struct tracer *tracer, struct traced_thread *thread)
{
    uint32_t tid = thread->watch.tid;
    if (thread->phase == THREAD_UNBORN && tracing_habit_of(&tracer->habits, tid) == TRACES_ITSELF) {
        tracer_warn(
            tracer, WARNED_OF_LEAVING,
            "Process %u was never stopped, since its check for leaks has to trace it. So its "
            "deep stacks stay truncated, and its time in the kernel may lack callers.",
            thread->watch.pid);
        return true;
    }
    return map_find(&tracer->left_alone, tid);
}
