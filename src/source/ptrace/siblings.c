#include "source/ptrace/state.h"

#include "base/system/file.h"
#include "process/procfs.h"
#include "source/stop/calls/timeout.h"
#include "source/stop/ignored_signals.h"
#include "source/stop/seize.h"

#include <errno.h>
#include <sys/stat.h>

enum {
    CHILDREN_IN_A_STREAM = 16, /* a few often end together */
};

#define KEEPING_NS (100 * MILLISECOND)
/* A wait that is made again ends later by as long as it had lasted, if the tracer leaves first. */
#define LATENESS_NS (50 * MILLISECOND)

static bool is_attached_sibling(const struct traced_thread *thread, const struct traced_thread *of)
{
    return thread != of && thread->process == of->process && thread->phase != THREAD_ENDED &&
           !thread->is_detached;
}

static size_t count_threads(uint32_t pid)
{
    AUTO_FREE char *path = xformat("/proc/%u/task", pid);
    struct stat folder;
    return stat(path, &folder) == 0 ? folder.st_nlink - 2 : 0;
}

static bool awaits_ignored_sigchld(uint32_t pid, uint32_t tid)
{
    AUTO_FREE char *children = file_read_text("/proc/%u/task/%u/children", pid, tid);
    return children && *children && signal_is_ignored(tid, SIGCHLD);
}

static bool refuse(struct tracer *tracer, const struct traced_thread *thread, const char *reason)
{
    tracer_warn(tracer, WARNED_OF_LEAVING,
                "Thread %u was not stopped while %s, since that could disturb the other threads. "
                "So its deep stacks stay truncated, and its time in the kernel may lack callers. "
                "--source ptrace has no such limit.",
                thread->watch.tid, reason);
    return false;
}

/* Returns 0 or an errno. */
static int attach_sibling(struct tracer *tracer, uint32_t pid, uint32_t tid)
{
    int failure = seize_thread(tid, BRIEF_TRACE_OPTIONS);
    if (failure)
        return failure;
    struct traced_thread *thread = map_pointer(&tracer->threads, tid);
    if (!thread) {
        thread = thread_add(tracer, pid, tid);
        thread_stand_by(tracer, thread);
        watch_read_schedule(&thread->watch);
        thread_begin(tracer, thread, clock_now());
        thread->turns_at_attach = thread->watch.schedule.turns;
    }
    thread->is_detached = false;
    return 0;
}

static bool attach_missing(struct tracer *tracer, const struct traced_thread *first)
{
    uint32_t pid = first->watch.pid;
    AUTO(vector_free) struct ids tids = {0};
    procfs_threads(pid, &tids);
    vector_for_each (tid, &tids) {
        const struct traced_thread *known = map_pointer(&tracer->threads, *tid);
        if (*tid == pid || (known && !known->is_detached) || procfs_is_kernel_worker(pid, *tid))
            continue;
        if (awaits_ignored_sigchld(pid, *tid))
            return refuse(tracer, first, "another had children");
        int failure = attach_sibling(tracer, pid, *tid);
        if (failure && failure != ESRCH && procfs_status_number(*tid, "VmSize") > 0)
            return failure != EAGAIN && refuse(tracer, first, "another could not be traced");
    }
    return true;
}

bool siblings_attach(struct tracer *tracer, struct traced_thread *thread)
{
    const struct watch *watch = &thread->watch;
    /* Go's runtime has handlers for the signals that others ignore. */
    size_t missing =
        watch->is_go || thread->process->stays_attached ? 0 : count_threads(watch->pid);
    if (missing-- <= 1)
        return true;
    if (awaits_ignored_sigchld(watch->pid, watch->tid))
        return refuse(tracer, thread, "it had children");
    if (watch->tid != watch->pid)
        return true;
    thread->process->keeps_siblings_until = clock_now() + KEEPING_NS;
    map_for_each (entry, &tracer->threads)
        missing -= is_attached_sibling(entry->pointer, thread);
    if (missing && tracing_habit_of(&tracer->habits, watch->tid) != TRACES_NOTHING)
        return refuse(tracer, thread, "its program might use ptrace");
    return !missing || attach_missing(tracer, thread);
}

bool siblings_keep(const struct traced_thread *thread)
{
    return thread->process->stays_attached || (thread->watch.tid != thread->watch.pid &&
                                               clock_now() < thread->process->keeps_siblings_until);
}

static bool stops_by_itself(const struct traced_thread *thread)
{
    return thread->stops_at_calls || thread->in_group_stop;
}

/* `is_certain` if a signal has come, and not only may have. */
static void warn_siblings(struct tracer *tracer, struct traced_thread *stopped, bool is_certain)
{
    map_for_each (entry, &tracer->threads) {
        struct traced_thread *thread = entry->pointer;
        char call[16];
        if (!is_attached_sibling(thread, stopped))
            continue;
        thread->mend.may_be_cut = true;
        if (is_certain && !stops_by_itself(thread) &&
            watch_read(&thread->watch, WATCH_CALL, call, sizeof call) && *call == 'r')
            stops_disturb(thread);
    }
}

void siblings_doubt_calls(struct tracer *tracer, struct traced_thread *stopped)
{
    warn_siblings(tracer, stopped, false);
}

void siblings_stop_woken(struct tracer *tracer, struct traced_thread *stopped)
{
    if (stopped->process->thread_count < 2)
        return;
    /* A thread that is detached takes signals unseen. */
    bool is_pending = shared_signal_is_pending(stopped->watch.tid);
    if (is_pending || stopped->is_detached)
        warn_siblings(tracer, stopped, is_pending);
}

static struct interrupted_call blocked_call(const struct watch *watch)
{
    return interrupted_call_of((struct tracee){watch->tid, watch->machine}, &watch->last_call);
}

/* Watching a blocked call means having it made again. A timeout then starts anew if the tracer did
 * not see its start, and a transfer is split, which matters if the tracer leaves before its end.
 * That is worth it only in a stream of signals, which would bring it about anyway. */
static bool is_worth_watching(const struct tracer *tracer, const struct traced_thread *thread,
                              bool is_stream)
{
    bool saw_start = thread->watch.schedule.turns != thread->turns_at_attach;
    if (!thread->accounting.blocked)
        return saw_start;
    struct interrupted_call call = blocked_call(&thread->watch);
    bool may_split = tracer->options.target->kind == TARGET_LAUNCHED || !call.kind->progress;
    return mend_may_be_needed(&call) &&
           (is_stream || (may_split && (saw_start || !timeout_length(&call))));
}

static void watch_all(struct tracer *tracer, struct traced_thread *stopped, bool is_stream)
{
    map_for_each (entry, &tracer->threads) {
        struct traced_thread *thread = entry->pointer;
        if (thread != stopped && !is_attached_sibling(thread, stopped))
            continue;
        /* The sooner such a tracer leaves the first thread, the fewer signals get in. */
        if (!siblings_keep(thread))
            continue;
        mend_watch_next_calls(&thread->mend);
        if (thread != stopped && !stops_by_itself(thread) &&
            is_worth_watching(tracer, thread, is_stream))
            stops_disturb(thread);
    }
}

void siblings_watch_long_wait(struct tracer *tracer, struct traced_thread *thread)
{
    const struct traced_thread *first = map_pointer(&tracer->threads, thread->watch.pid);
    if (!first || first == thread || first->resumed_at < thread->idle_since ||
        stops_by_itself(thread) || thread->is_disturbed)
        return;
    struct interrupted_call call = blocked_call(&thread->watch);
    bool fails = call.kind->timeout && !call.kind->progress && call.kind->timeout_at;
    if (fails && is_worth_watching(tracer, thread, false) &&
        (clock_now() < thread->idle_since + LATENESS_NS || !timeout_length(&call)))
        stops_disturb(thread);
}

void siblings_expect_signals(struct tracer *tracer, struct traced_thread *stopped)
{
    watch_all(tracer, stopped, false);
}

void siblings_note_signal(struct tracer *tracer, struct traced_thread *stopped, int signal)
{
    stopped->earlier_signals =
        thread_gets_ignored_signals(stopped) ? stopped->earlier_signals + 1 : 0;
    bool is_stream = stopped->earlier_signals >= (signal == SIGCHLD ? CHILDREN_IN_A_STREAM : 1);
    stopped->ignored_signal_at = clock_now();
    if (stopped->process->thread_count < 2)
        return;
    warn_siblings(tracer, stopped, !is_stream);
    watch_all(tracer, stopped, is_stream);
}
