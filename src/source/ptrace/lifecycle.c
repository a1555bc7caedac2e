#include "source/ptrace/lifecycle.h"

#include "base/system/file.h"
#include "process/events/arguments.h"
#include "process/procfs.h"
#include "source/stop/ignored_signals.h"
#include "source/stop/privileged.h"

#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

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
    struct traced_thread *thread = thread_add(tracer, pid, tid);
    thread->process->stays_attached = true;
    thread->is_detached = false;
    AUTO_FREE struct event *event = event_new(EVENT_FORK, pid, tid, now, 0);
    event->fork.parent_pid = parent_pid;
    event->fork.parent_tid = parent_tid;
    if (tracer->follows) {
        event_queue_push(tracer->queue, TAKE(event));
    } else {
        /* perf events tell the recorder, but later than this thread's first sample. */
        event_queue_show(tracer->queue, event);
        thread_take_over(tracer, thread);
        thread->watch.schedule = (struct schedule){0};
        if (tracer->only_stands_by)
            eventfd_write(tracer->wake, 1);
    }
    thread_begin(tracer, thread, now);
    aside_inherit(tracer, thread, parent_pid);
    return thread;
}

/* The kernel takes any clone with an unusual exit signal for a thread, and hands it to us. */
static bool is_wanted(const struct tracer *tracer, long pid)
{
    return !tracer->options.target->alone || pid == tracer->options.target->pid;
}

struct traced_thread *lifecycle_adopt_early(struct tracer *tracer, uint32_t tid)
{
    long pid = procfs_status_number(tid, "Tgid");
    long parent = pid == tid ? procfs_status_number(tid, "PPid") : pid;
    const struct traced_process *maker = map_pointer(&tracer->processes, (uint64_t)parent);
    if (pid < 0 || parent < 0 || !is_wanted(tracer, pid) ||
        !(tracer->follows || (maker && maker->stays_attached)))
        return NULL;
    map_insert(&tracer->early, tid);
    return adopt(tracer, (uint32_t)pid, tid, (uint32_t)parent, (uint32_t)parent);
}

void lifecycle_at_clone(struct tracer *tracer, struct traced_thread *parent)
{
    uint32_t tid = event_message(parent->watch.tid), parent_pid = parent->watch.pid;
    bool is_early = map_find(&tracer->early, tid);
    struct tracer_hooks *hooks = tracer->options.hooks;
    if (hooks && tid && !is_early)
        hooks->cloned(hooks, parent->watch.tid, tid);
    uint32_t pid = tgkill((pid_t)parent_pid, (pid_t)tid, 0) == 0 ? parent_pid : tid;
    mend_at_event(&parent->mend);
    if (pid == tid && parent->process->habit)
        mend_watch_next_calls(&parent->mend);
    if (pid == tid && parent->process->live_count > 1 && signal_is_ignored(parent_pid, SIGCHLD))
        siblings_expect_signals(tracer, parent);
    stops_resume(tracer, parent, 0);
    if (is_early) {
        map_remove(&tracer->early, tid);
    } else if (tid && !map_find(&tracer->threads, tid) && is_wanted(tracer, pid)) {
        adopt(tracer, pid, tid, parent_pid, parent->watch.tid);
    }
}

/* Whichever thread called exec now has the process's id, and is its only one. */
void lifecycle_at_exec(struct tracer *tracer, uint32_t pid)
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
    arguments_push(tracer->queue, pid);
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

void lifecycle_leave_exec(struct tracer *tracer, uint32_t pid)
{
    struct traced_thread *caller = map_pointer(&tracer->threads, event_message(pid));
    privileged_execute_again(pid);
    ptrace(PTRACE_DETACH, pid, NULL, NULL);
    if (caller)
        thread_remove(tracer, caller);
    struct traced_thread *first = map_pointer(&tracer->threads, pid);
    if (first)
        thread_remove(tracer, first);
}

void lifecycle_at_death(struct tracer *tracer, pid_t tid)
{
    struct traced_thread *thread = map_pointer(&tracer->threads, (uint32_t)tid);
    if (thread) {
        thread_exit(tracer, thread);
        observe_exiting(tracer, thread);
    }
    /* This hands a process on to its parent. */
    waitpid(tid, NULL, WNOHANG | __WALL);
    if (thread) {
        thread_die(tracer, thread);
        thread_remove(tracer, thread);
    }
}
