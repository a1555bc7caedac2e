/* What to do when a traced thread stops or ends. It is always let go as soon as possible, and
 * whatever can be done afterwards is done afterwards. */
#include "source/ptrace/state.h"

#include "base/system/file.h"
#include "process/procfs.h"
#include "source/stop/ignored_signals.h"
#include "source/stop/privileged.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
};

void stops_resume(struct tracer *tracer, struct traced_thread *thread, int signal)
{
    uint32_t tid = thread->watch.tid;
    bool is_watched = mend_is_watching(&thread->mend);
    bool should_leave = tracer->closing || thread->process->is_leaving;
    thread->is_disturbed = false;
    /* Detaching leaves a signal pending, which would cut a call that has just been entered. */
    if (should_leave && thread->mend.stage == MEND_INSIDE)
        stops_disturb(thread);
    thread->is_detached =
        should_leave ? thread->mend.stage != MEND_INSIDE : !tracer->follows && !is_watched;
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
    thread->resumed_at = clock_now();
    ptrace(how, tid, NULL, (long)signal);
}

bool stops_is_waiting(const struct traced_thread *thread)
{
    siginfo_t stop = {0};
    waitid(P_PID, thread->watch.tid, &stop, WSTOPPED | WNOWAIT | WNOHANG | __WALL | __WNOTHREAD);
    return stop.si_pid;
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

static uint32_t event_message(uint32_t tid)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message);
    return (uint32_t)message;
}

static struct traced_thread *adopt(struct tracer *tracer, uint32_t pid, uint32_t tid,
                                   uint32_t parent_pid, uint32_t parent_tid)
{
    uint64_t now = clock_now();
    struct event *event = event_new(EVENT_FORK, pid, tid, now, 0);
    event->fork.parent_pid = parent_pid;
    event->fork.parent_tid = parent_tid;
    event_queue_push(tracer->queue, event);
    struct traced_thread *thread = thread_add(tracer, pid, tid);
    thread_begin(tracer, thread, now);
    aside_inherit(tracer, thread, parent_pid);
    return thread;
}

/* The kernel takes any clone with an unusual exit signal for a thread, and hands it to us. */
static bool is_wanted(const struct tracer *tracer, long pid)
{
    return !tracer->options.target->alone || pid == tracer->options.target->pid;
}

static struct traced_thread *adopt_early(struct tracer *tracer, uint32_t tid)
{
    long pid = procfs_status_number(tid, "Tgid");
    long parent = pid == tid ? procfs_status_number(tid, "PPid") : pid;
    if (pid < 0 || parent < 0 || !is_wanted(tracer, pid))
        return NULL;
    map_insert(&tracer->early, tid);
    return adopt(tracer, (uint32_t)pid, tid, (uint32_t)parent, (uint32_t)parent);
}

/* A signal may wake any thread of a process, and be taken by another. The first then passes no
 * stop, unless its call is watched. */
static void expect_ignored_signals(struct tracer *tracer, struct traced_thread *stopped)
{
    map_for_each (entry, &tracer->threads) {
        struct traced_thread *thread = entry->pointer;
        const struct watch *watch = &thread->watch;
        if (thread->process != stopped->process)
            continue;
        mend_expect_signals(&thread->mend);
        if (thread != stopped && thread->phase == THREAD_LIVE && !thread->stops_at_calls &&
            !thread->in_group_stop &&
            (!thread->accounting.blocked || mend_may_be_needed(watch->machine, &watch->last_call)))
            stops_disturb(thread);
    }
}

static void handle_birth(struct tracer *tracer, struct traced_thread *parent)
{
    uint32_t tid = event_message(parent->watch.tid), parent_pid = parent->watch.pid;
    bool is_early = map_find(&tracer->early, tid);
    struct tracer_hooks *hooks = tracer->options.hooks;
    if (hooks && tid && !is_early)
        hooks->cloned(hooks, parent->watch.tid, tid);
    uint32_t pid = tgkill((pid_t)parent_pid, (pid_t)tid, 0) == 0 ? parent_pid : tid;
    mend_at_event(&parent->mend);
    if (pid == tid && parent->process->habit)
        mend_expect_signals(&parent->mend);
    if (pid == tid && parent->process->live_count > 1 && signal_is_ignored(parent_pid, SIGCHLD))
        expect_ignored_signals(tracer, parent);
    stops_resume(tracer, parent, 0);
    if (is_early) {
        map_remove(&tracer->early, tid);
    } else if (tid && !map_find(&tracer->threads, tid) && is_wanted(tracer, pid)) {
        adopt(tracer, pid, tid, parent_pid, parent->watch.tid);
    }
}

/* Whichever thread called exec now has the process's id, and is its only one. */
static void handle_exec(struct tracer *tracer, uint32_t pid)
{
    uint32_t former_tid = event_message(pid);
    struct traced_thread *leader = map_pointer(&tracer->threads, pid);
    struct traced_thread *caller = map_pointer(&tracer->threads, former_tid);
    bool goes_on = caller && caller == leader && caller->phase == THREAD_LIVE;
    AUTO_FREE char *name = file_read_text("/proc/%u/comm", pid);
    struct tracer_hooks *hooks = tracer->options.hooks;
    if (goes_on)
        sample_at_event(tracer, caller, PTRACE_EVENT_EXEC);
    if (caller)
        mappings_clear(&caller->process->mappings, tracer->queue);
    if (hooks)
        hooks->replaced(hooks, pid);
    if (!goes_on) {
        /* Their files now tell of the new program, or of nothing. */
        if (leader)
            thread_forget(tracer, leader);
        if (caller && caller != leader)
            thread_forget(tracer, caller);
        leader = thread_add(tracer, pid, pid);
        thread_begin(tracer, leader, clock_now());
        observe_reopen(tracer, leader);
    }
    watch_reset(&leader->watch);
    snprintf(leader->name, sizeof leader->name, "%s", name ? name : "");
    uint64_t now = clock_now();
    event_queue_push(tracer->queue, event_new_named(EVENT_EXEC, pid, pid, now, leader->name));
    leader->interrupted_at = 0;
    leader->has_stopped = true;
    leader->process->mappings.read_at = now;
    leader->mend = (struct mend){.tid = pid};
    aside_at_exec(tracer, leader);
    bool runs_hooks = hooks && !leader->process->is_leaving;
    if (!runs_hooks)
        stops_resume(tracer, leader, 0);
    mappings_refresh(&leader->process->mappings, tracer->queue, pid);
    if (runs_hooks) {
        hooks->executed(hooks, pid);
        stops_resume(tracer, leader, 0);
    }
}

/* For a tracer that does not follow, when the exec fell between its attaching and the stop. */
static void leave_exec(struct tracer *tracer, uint32_t pid)
{
    struct traced_thread *caller = map_pointer(&tracer->threads, event_message(pid));
    privileged_execute_again(pid);
    ptrace(PTRACE_DETACH, pid, NULL, NULL);
    if (caller)
        thread_remove(tracer, caller);
}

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

static void handle_trap(struct tracer *tracer, struct traced_thread *thread, int signal)
{
    /* A call that job control cut short returns EINTR without us too. */
    bool was_in_group_stop = thread->in_group_stop;
    thread->in_group_stop = signal != SIGTRAP;
    if (thread->watch.pid == (uint32_t)tracer->options.target->pid && tracer->follows)
        tracer->options.target->stop_signal = thread->in_group_stop ? signal : 0;
    if (signal != SIGTRAP || was_in_group_stop) {
        stops_resume(tracer, thread, mend_at_signal(&thread->mend, 0));
        return;
    }
    uint64_t waited_ns = thread->interrupted_at ? 0 : time_waited(thread);
    sample_or_resume(tracer, thread, mend_at_interruption(&thread->mend, waited_ns));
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
    if (!thread->interrupted_at)
        account_for_call_stop(tracer, thread);
    bool is_programs = thread->mend.stage == MEND_OUTSIDE;
    uint64_t waited_ns = thread->mend.stage == MEND_INSIDE ? time_waited(thread) : 0;
    bool has_registers =
        mend_at_call(&thread->mend, thread->interrupted_at || thread->is_disturbed, waited_ns);
    if (!is_programs || thread->mend.stage != MEND_INSIDE || !aside_at_call(tracer, thread))
        sample_or_resume(tracer, thread, has_registers);
}

static void handle_signal(struct tracer *tracer, struct traced_thread *thread, int signal)
{
    if (!signal_is_ignored(thread->watch.tid, signal)) {
        stops_resume(tracer, thread, mend_at_signal(&thread->mend, signal));
        return;
    }
    mend_at_interruption(&thread->mend, time_waited(thread));
    /* More may follow. A SIGPIPE goes to the thread that caused it. */
    if (tracer->follows && thread->process->live_count > 1 && signal != SIGPIPE)
        expect_ignored_signals(tracer, thread);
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
    if (signal == SYSTEM_CALL_STOP) {
        handle_call(tracer, thread);
        return;
    }
    if (event != PTRACE_EVENT_STOP)
        thread->in_group_stop = false;
    if (tracer->options.hooks)
        run_hooks(tracer, thread, event);
    if (event != PTRACE_EVENT_STOP)
        sample_at_event(tracer, thread, event);
    switch (event) {
    case 0:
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
        handle_birth(tracer, thread);
    }
}

/* Asking for the usage adds up all threads, so that is done only where it may be needed. */
static void handle_death(struct tracer *tracer, pid_t tid)
{
    struct target *target = tracer->options.target;
    bool is_launched = target->kind == TARGET_LAUNCHED && tid == target->pid;
    struct traced_thread *thread = map_pointer(&tracer->threads, (uint32_t)tid);
    struct rusage usage;
    int status;
    if (thread) {
        thread_exit(tracer, thread);
        observe_exiting(tracer, thread);
    }
    bool was_reaped = wait4(tid, &status, WNOHANG | __WALL, is_launched ? &usage : NULL) == tid;
    if (thread) {
        thread_die(tracer, thread);
        thread_remove(tracer, thread);
    }
    if (is_launched && was_reaped) {
        target->wait_status = status;
        target->usage = usage;
        target->reaped = true;
    }
}

static void handle_stranger(uint32_t tid, int status)
{
    bool is_signal = status >> 8 == 0 && status != SYSTEM_CALL_STOP;
    ptrace(PTRACE_DETACH, tid, NULL, is_signal ? (long)status : 0L);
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

bool stops_handle_next(struct tracer *tracer, pid_t chosen)
{
    /* A stop is not reaped: its signal would be lost if the tracer died before passing it on. */
    siginfo_t news = {0};
    if (waitid(chosen < 0 ? P_ALL : P_PID, (id_t)chosen, &news,
               WEXITED | WNOWAIT | WNOHANG | __WALL | __WNOTHREAD) != 0 ||
        !news.si_pid)
        return false;
    uint32_t tid = (uint32_t)news.si_pid;
    /* The hooks wait for stops of their own, and so take the SIGCHLD of any others. */
    tracer->has_backlog |= tracer->options.hooks != NULL;
    if (news.si_code != CLD_TRAPPED) {
        handle_death(tracer, news.si_pid);
    } else if (news.si_status >> 8 == PTRACE_EVENT_EXEC) {
        /* After an exec that changed the thread's id, ptrace refuses until the stop is reaped. */
        waitid(P_PID, tid, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL | __WNOTHREAD);
        (tracer->follows ? handle_exec : leave_exec)(tracer, tid);
    } else {
        struct traced_thread *thread = map_pointer(&tracer->threads, tid);
        if (!thread && tracer->follows)
            thread = adopt_early(tracer, tid);
        if (thread)
            handle_stop(tracer, thread, news.si_status);
        else
            handle_stranger(tid, news.si_status);
    }
    stops_finish(tracer, tid);
    return true;
}
