/* A round looks at each thread once: it glimpses those that are blocked and stops those that run.
 * A blocked thread is never stopped, since that would wake it. */
#include "source/ptrace/state.h"

#include "source/procfs.h"

#include <errno.h>
#include <sys/ptrace.h>

enum {
    IDLE_VISITS = 32, /* in one round; more idle threads than that take turns */
    MOST_SPIN_MISSES = 5,
};

#define IDLE_NS (20 * MILLISECOND)
#define IDLE_SETTLEMENT_NS (100 * MILLISECOND)
#define SPIN_NS (60 * MICROSECOND)

/* Waking from a sleep would double the stop. But spinning is no use when the thread is waiting for
 * a core, perhaps for ours. */
static void await_stop(struct tracer *tracer, struct traced_thread *thread)
{
    if (thread->spins_to_skip) {
        thread->spins_to_skip--;
        return;
    }
    uint8_t misses = thread->spin_misses;
    thread->spin_misses = 0;
    for (uint64_t end = clock_now() + SPIN_NS; clock_now() < end;)
        if (stops_handle_next(tracer, (pid_t)thread->watch.tid))
            return;
    thread->spin_misses = LESSER(misses + 1, MOST_SPIN_MISSES);
    thread->spins_to_skip = (1 << misses) - 1;
}

/* A tracer that does not follow is attached only during a stop, and the calls watched after it. */
static bool attach_for_stop(struct tracer *tracer, struct traced_thread *thread)
{
    uint32_t tid = thread->watch.tid;
    if (mend_is_watching(&thread->mend))
        return true;
    if (aside_forbids_attaching(tracer, thread))
        return false;
    if (ptrace(PTRACE_SEIZE, tid, NULL, (long)(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC)) == 0) {
        thread->is_detached = false;
        return true;
    }
    if (errno != ESRCH && procfs_status_number(tid, "VmSize") > 0)
        tracer_warn(tracer, WARNED_OF_REFUSAL,
                    "ptrace was refused for process %u, so its deep stacks stay truncated and its "
                    "time in the kernel has no callers. `dwell doctor` says why.",
                    thread->watch.pid);
    return false;
}

static void interrupt(struct tracer *tracer, struct traced_thread *thread)
{
    uint32_t tid = thread->watch.tid;
    bool needs_stop = thread->mend.stage == MEND_OUTSIDE;
    if (!tracer->follows && needs_stop) {
        cover_set_stopped(&tracer->cover, tid, clock_now(), true);
        if (!attach_for_stop(tracer, thread)) {
            cover_set_stopped(&tracer->cover, tid, clock_now(), false);
            thread_remove(tracer, thread);
            return;
        }
    }
    if (needs_stop && ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0)
        return;
    thread->interrupted_at = tracer->round_began;
    thread->was_interrupted_late = tracer->round_is_late;
    thread->held_from = clock_now();
    if (needs_stop)
        await_stop(tracer, thread);
    else
        stops_sample_call(tracer, thread);
}

static void visit_idle(struct tracer *tracer, struct traced_thread *thread, uint64_t now)
{
    struct ledger *ledger = &thread->ledger;
    ledger_visit(ledger, now, ledger->blocked ? SEEN_SAME_WAIT : SEEN_RUNNING);
    /* If it has been woken, its wait for a core is in no total yet. */
    if (ledger->blocked &&
        now - ledger->settled_at > IDLE_SETTLEMENT_NS * LESSER(thread->rounds_per_visit, 10) &&
        glimpser_look(tracer->glimpser, &thread->watch, NULL) == GLIMPSE_TAKEN) {
        observe_settle(tracer, thread, now, false);
        if (tracer->follows)
            thread_check_name(tracer, thread, now);
    }
}

static void visit_active(struct tracer *tracer, struct traced_thread *thread, uint64_t now)
{
    struct event *glimpse = NULL;
    bool wants_stack = tracer->follows && tracer->options.waits;
    errno = 0;
    switch (glimpser_look(tracer->glimpser, &thread->watch, wants_stack ? &glimpse : NULL)) {
    case GLIMPSE_TAKEN:
        thread->idle_turns = thread->watch.schedule.turns;
        thread->idle_since = clock_now();
        ledger_visit(&thread->ledger, now, SEEN_NEW_WAIT);
        if (glimpse)
            observe_glimpse(tracer, thread, glimpse);
        break;
    case GLIMPSE_RUNNING:
        thread->idle_since = now;
        ledger_visit(&thread->ledger, now, SEEN_RUNNING);
        interrupt(tracer, thread);
        break;
    case GLIMPSE_MISSED:
        if ((errno == EPERM || errno == EACCES) &&
            procfs_status_number(thread->watch.tid, "VmSize") > 0) {
            tracer_warn(tracer, WARNED_OF_HIDING,
                        "Process %u may not be read by this user, so it was not sampled by "
                        "stopping it.",
                        thread->watch.pid);
            if (!tracer->follows && !mend_is_watching(&thread->mend)) {
                thread_remove(tracer, thread);
                break;
            }
        }
        ledger_visit(&thread->ledger, now, SEEN_RUNNING);
        break;
    }
}

static void visit(struct tracer *tracer, struct traced_thread *thread)
{
    struct watch *watch = &thread->watch;
    bool exists = watch_read_schedule(watch);
    watch->wants_depth =
        !thread->kernel_only_until && watch->schedule.running_ns < thread->deep_until;
    bool is_wanted = watch->wants_depth || tracer->round_began < thread->kernel_only_until;
    if (!tracer->follows && !mend_is_watching(&thread->mend) && (!exists || !is_wanted))
        thread_remove(tracer, thread);
    else if (exists && watch->schedule.turns == thread->idle_turns)
        visit_idle(tracer, thread, clock_now());
    else if (exists)
        visit_active(tracer, thread, clock_now());
}

static bool is_due(struct tracer *tracer, struct traced_thread *thread, uint32_t idle_stride)
{
    if (thread->interrupted_at ||
        (tracer->follows ? thread->phase != THREAD_LIVE : thread->phase == THREAD_ENDED))
        return false;
    bool is_idle = thread->ledger.blocked && thread->idle_since + IDLE_NS < tracer->round_began;
    thread->rounds_per_visit = is_idle ? idle_stride : 1;
    tracer->idle_count += is_idle;
    return (tracer->round + thread->watch.tid) % thread->rounds_per_visit == 0;
}

void round_run(struct tracer *tracer)
{
    uint32_t idle_stride = 1 + (uint32_t)(tracer->idle_count / IDLE_VISITS);
    AUTO(vector_free) struct ids due = {0};
    tracer->round++;
    tracer->idle_count = 0;
    tracer->is_kernel_only = true;
    map_for_each (entry, &tracer->threads) {
        if (is_due(tracer, entry->pointer, idle_stride))
            vector_push(&due, (uint32_t)entry->key);
        tracer->is_kernel_only &= ((struct traced_thread *)entry->pointer)->kernel_only_until != 0;
    }

    /* A stop may turn out to be a fork or an exit, which changes the map. */
    vector_for_each (tid, &due) {
        struct traced_thread *thread = map_pointer(&tracer->threads, *tid);
        if (thread)
            visit(tracer, thread);
    }
}
