/* What to do when a traced thread stops or ends. It is always let go as soon as possible, and
 * whatever can be done afterwards is done afterwards. */
#include "source/ptrace/state.h"

#include "base/file.h"
#include "source/procfs.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
    SHALLOW_STACK = 16 << 10, /* fits any copy that perf makes */
};

static void resume(struct tracer *tracer, struct traced_thread *thread, int signal)
{
    enum __ptrace_request how = thread->mend.stage != MEND_NONE ? PTRACE_SYSCALL
                                : !tracer->follows              ? PTRACE_DETACH
                                : thread->in_group_stop         ? PTRACE_LISTEN
                                                                : PTRACE_CONT;
    if (!tracer->follows)
        cover_set_stopped(&tracer->cover, thread->watch.tid, clock_now(), false);
    ptrace(how, thread->watch.tid, NULL, (long)signal);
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

static void handle_birth(struct tracer *tracer, struct traced_thread *parent)
{
    uint32_t tid = event_message(parent->watch.tid), parent_pid = parent->watch.pid;
    bool is_early = map_find(&tracer->early, tid);
    struct overseer *overseer = tracer->options.overseer;
    if (overseer && tid && !is_early)
        overseer->cloned(overseer, parent->watch.tid, tid);
    resume(tracer, parent, 0);
    if (is_early) {
        map_remove(&tracer->early, tid);
    } else if (tid && !map_find(&tracer->threads, tid)) {
        uint32_t pid = tgkill((pid_t)parent_pid, (pid_t)tid, 0) == 0 ? parent_pid : tid;
        if (is_wanted(tracer, pid))
            adopt(tracer, pid, tid, parent_pid, parent->watch.tid);
    }
}

static void warn_of_setuid(struct tracer *tracer, uint32_t pid, const char *name)
{
    AUTO_FREE char *link = xformat("/proc/%u/exe", pid);
    struct stat status;
    if (geteuid() != 0 && stat(link, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)))
        tracer_warn(tracer, WARNED_OF_SETUID,
                    "%s is setuid or setgid, and ran without those rights because it was traced.",
                    name);
}

/* Whichever thread called exec now has the process's id, and is its only one. */
static void handle_exec(struct tracer *tracer, uint32_t pid)
{
    uint32_t former_tid = event_message(pid);
    struct traced_thread *leader = map_pointer(&tracer->threads, pid);
    struct traced_thread *caller = map_pointer(&tracer->threads, former_tid);
    bool goes_on = caller && caller == leader && caller->phase == THREAD_LIVE;
    AUTO_FREE char *name = file_read_text("/proc/%u/comm", pid);
    struct overseer *overseer = tracer->options.overseer;
    if (caller)
        mappings_clear(&caller->process->mappings, tracer->queue);
    if (overseer)
        overseer->replaced(overseer, pid);
    if (!goes_on) {
        /* Their files now tell of the new program, or of nothing. */
        if (leader)
            thread_forget(tracer, leader);
        if (caller && caller != leader)
            thread_forget(tracer, caller);
        leader = thread_add(tracer, pid, pid);
        watch_read_schedule(&leader->watch);
        thread_begin(tracer, leader, clock_now());
    }
    watch_reset(&leader->watch);
    snprintf(leader->name, sizeof leader->name, "%s", name ? name : "");
    uint64_t now = clock_now();
    event_queue_push(tracer->queue, event_new_named(EVENT_EXEC, pid, pid, now, leader->name));
    leader->interrupted_at = 0;
    leader->has_stopped = true;
    leader->process->mappings.read_at = now;
    if (!overseer)
        resume(tracer, leader, 0);
    mappings_refresh(&leader->process->mappings, tracer->queue, pid);
    if (overseer) {
        overseer->executed(overseer, pid);
        resume(tracer, leader, 0);
    }
    warn_of_setuid(tracer, pid, leader->name);
}

static void announce_end(struct tracer *tracer, struct traced_thread *thread)
{
    bool was_live = thread->phase == THREAD_LIVE;
    thread_end(tracer, thread);
    if (was_live && tracer->follows)
        event_queue_push(tracer->queue, event_new(EVENT_EXIT, thread->watch.pid, thread->watch.tid,
                                                  clock_now(), 0));
}

/* At least this long, if it was woken from the wait that it was last seen in. */
static uint64_t time_waited(struct traced_thread *thread)
{
    if (!thread->ledger.blocked || !watch_read_schedule(&thread->watch))
        return 0;
    return thread->watch.schedule.turns == thread->idle_turns + 1 ? clock_now() - thread->idle_since
                                                                  : 0;
}

static void mend_and_resume(struct tracer *tracer, struct traced_thread *thread, int signal)
{
    struct stopped_registers registers;
    if (thread->phase == THREAD_LIVE && stopped_registers_read(thread->watch.tid, &registers))
        mend_begin(&thread->mend, &thread->watch, &registers, signal, time_waited(thread));
    resume(tracer, thread, signal);
}

static void take_sample(struct tracer *tracer, struct traced_thread *thread)
{
    struct watch *watch = &thread->watch;
    struct stopped_registers stopped;
    uint64_t time = clock_now(), runnable_before = watch->schedule.runnable_ns;
    if (!stopped_registers_read(watch->tid, &stopped) || !watch_read_schedule(watch)) {
        resume(tracer, thread, 0);
        return;
    }
    struct registers registers = stopped_registers_numbered(&stopped);
    stack_copy_take(&tracer->copy, watch, &registers);
    mend_begin(&thread->mend, watch, &stopped, 0, 0);
    uint64_t released = clock_now();
    resume(tracer, thread, 0);

    struct call call;
    bool in_call =
        stopped_call(&stopped, &call) &&
        (stopped.machine != MACHINE_AARCH64 || registers_pc(&registers) == watch->last_call_pc);
    uint64_t queued_ns = watch->schedule.runnable_ns - runnable_before;
    thread->idle_turns = watch->schedule.turns;
    if (!tracer->follows && tracer->copy.bytes.size > SHALLOW_STACK &&
        !range_holds(watch->no_stack, registers_sp(&registers)))
        thread->deep_until = watch->schedule.running_ns + DEPTH_MEMORY_NS;
    thread->ledger.held_ns += time - LESSER(time, thread->held_from + queued_ns);
    if (thread->phase == THREAD_UNBORN)
        thread_begin(tracer, thread, time);
    else if (!tracer->paused)
        observe_stop(tracer, thread, time, queued_ns, in_call);
    thread->ledger.held_ns += released - time;
    tracer->held_ns += released - time;
}

static void handle_trap(struct tracer *tracer, struct traced_thread *thread, int signal)
{
    /* A call that job control cut short returns EINTR without us too. */
    bool was_in_group_stop = thread->in_group_stop;
    thread->in_group_stop = signal != SIGTRAP && tracer->follows;
    thread->woke_from_stop = was_in_group_stop;
    if (thread->watch.pid == (uint32_t)tracer->options.target->pid)
        tracer->options.target->stop_signal = thread->in_group_stop ? signal : 0;
    if (signal != SIGTRAP || was_in_group_stop)
        resume(tracer, thread, 0);
    else if (thread->interrupted_at)
        take_sample(tracer, thread);
    else
        mend_and_resume(tracer, thread, 0);
}

/* Returns whether the stop was the overseer's alone. */
static bool oversee(struct tracer *tracer, struct traced_thread *thread, int signal, int event)
{
    struct overseer *overseer = tracer->options.overseer;
    const struct watch *watch = &thread->watch;
    if (!thread->has_stopped && event == PTRACE_EVENT_STOP)
        overseer->born(overseer, watch->pid, watch->tid);
    thread->has_stopped = true;
    if (event == PTRACE_EVENT_STOP && overseer->interrupted(overseer, watch->pid, watch->tid)) {
        mappings_refresh(&thread->process->mappings, tracer->queue, watch->tid);
        overseer->summoned(overseer, watch->pid, watch->tid);
    }
    if (event || !overseer->owns_signal(watch->tid, signal))
        return false;
    mappings_refresh(&thread->process->mappings, tracer->queue, watch->tid);
    overseer->summoned(overseer, watch->pid, watch->tid);
    resume(tracer, thread, 0);
    return true;
}

static void handle_stop(struct tracer *tracer, struct traced_thread *thread, int status)
{
    int signal = WSTOPSIG(status), event = status >> 16;
    if (signal == SYSTEM_CALL_STOP) {
        mend_step(&thread->mend, &thread->watch, tracer->closing);
        resume(tracer, thread, 0);
        return;
    }
    mend_cancel(&thread->mend, &thread->watch);
    if (event != PTRACE_EVENT_STOP)
        thread->in_group_stop = false;
    if (tracer->options.overseer && oversee(tracer, thread, signal, event))
        return;
    switch (event) {
    case 0:
        if (signal == SIGCONT && thread->woke_from_stop)
            resume(tracer, thread, signal);
        else
            mend_and_resume(tracer, thread, signal);
        thread->woke_from_stop = false;
        break;
    case PTRACE_EVENT_STOP:
        handle_trap(tracer, thread, signal);
        break;
    case PTRACE_EVENT_EXIT:
        announce_end(tracer, thread);
        resume(tracer, thread, 0);
        break;
    default:
        handle_birth(tracer, thread);
    }
}

/* Asking for the usage adds up all threads, so that is done only where it may be needed. */
static pid_t wait_for(const struct tracer *tracer, pid_t tid, int *status, struct rusage *usage)
{
    const struct traced_thread *root =
        map_pointer(&tracer->threads, (uint32_t)tracer->options.target->pid);
    bool is_crowd = root && root->process->thread_count > 1 && tracer->follows;
    return wait4(tid, status, WNOHANG | __WALL | __WNOTHREAD, is_crowd ? NULL : usage);
}

static void handle_death(struct tracer *tracer, pid_t tid, int status, const struct rusage *usage)
{
    struct target *target = tracer->options.target;
    struct traced_thread *thread = map_pointer(&tracer->threads, (uint32_t)tid);
    if (thread) {
        announce_end(tracer, thread);
        thread_remove(tracer, thread);
    }
    if (target->kind == TARGET_LAUNCHED && tid == target->pid) {
        target->wait_status = status;
        target->usage = *usage;
        target->reaped = true;
    }
}

bool stops_handle_next(struct tracer *tracer, pid_t tid)
{
    int status;
    struct rusage usage = {0};
    tid = wait_for(tracer, tid, &status, &usage);
    if (tid <= 0)
        return false;
    /* An overseer waits for stops of its own, and so takes the SIGCHLD of any others. */
    tracer->has_backlog |= tracer->options.overseer != NULL;
    if (!WIFSTOPPED(status)) {
        handle_death(tracer, tid, status, &usage);
        return true;
    }
    if (status >> 16 == PTRACE_EVENT_EXEC) {
        handle_exec(tracer, (uint32_t)tid);
        return true;
    }
    struct traced_thread *thread = map_pointer(&tracer->threads, (uint32_t)tid);
    if (!thread && tracer->follows)
        thread = adopt_early(tracer, (uint32_t)tid);
    if (thread) {
        handle_stop(tracer, thread, status);
        /* Any stop takes the place of one that we asked for. */
        thread->interrupted_at = 0;
    } else {
        bool is_signal = status >> 16 == 0 && WSTOPSIG(status) != SYSTEM_CALL_STOP;
        ptrace(PTRACE_DETACH, tid, NULL, is_signal ? (long)WSTOPSIG(status) : 0L);
    }
    return true;
}
