/* Takes hold of the target's threads. PTRACE_SEIZE neither stops nor wakes them. */
#include "source/ptrace/state.h"

#include "process/procfs.h"
#include "source/obstacle.h"
#include "source/stop/privileged.h"
#include "source/stop/seize.h"

#include <errno.h>
#include <sys/ptrace.h>

enum {
    MOST_PASSES = 1000 /* over the threads of a process */
};

static long trace_options(const struct tracer *tracer)
{
    long options = BRIEF_TRACE_OPTIONS | PTRACE_O_TRACECLONE;
    if (tracer->follows)
        options |= PTRACE_O_TRACEEXIT;
    if (!tracer->options.target->alone)
        options |= PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    return options;
}

long attach_options(const struct tracer *tracer, const struct traced_process *process)
{
    return process->stays_attached ? trace_options(tracer) : BRIEF_TRACE_OPTIONS;
}

static struct error *refusal(uint32_t pid, int code)
{
    AUTO(obstacle_free) struct obstacle obstacle = obstacle_to_ptrace(pid, code);
    struct error *error =
        error_new("cannot trace process %u: %s. %s", pid, obstacle.cause, obstacle.remedy);
    error->code = code;
    return error;
}

/* Returns whether threads came or went, so that another pass is needed. A thread that a seized one
 * has made is ours already, and refuses. */
static bool seize_threads(struct tracer *tracer, uint32_t pid, int *code)
{
    AUTO(vector_free) struct ids tids = {0};
    bool has_changed = false;
    procfs_threads(pid, &tids);
    vector_for_each (tid, &tids) {
        /* A thread that calls exec takes the id of the first, which ends. */
        struct traced_thread *known = map_pointer(&tracer->threads, *tid);
        bool may_be_replaced = known && *tid == pid && known->phase == THREAD_ENDED;
        if ((known && !may_be_replaced) || procfs_is_kernel_worker(pid, *tid))
            continue;
        int failure = seize_thread(*tid, trace_options(tracer));
        if (failure == EAGAIN) {
            while (stops_handle_next(tracer, -1))
                continue;
            return true;
        }
        /* A request that waited for an exec has seized the caller, under the first thread's id. */
        if (failure == EPERM && !known && *tid == (uint32_t)tracer->options.target->pid &&
            procfs_status_number(*tid, "TracerPid") == gettid())
            failure = 0;
        has_changed |= !failure || failure == ESRCH;
        if (failure) {
            *code = failure;
            continue;
        }
        if (known)
            thread_forget(tracer, known);
        struct traced_thread *thread = thread_add(tracer, pid, *tid);
        uint64_t now = clock_now();
        procfs_push_thread(tracer->queue, pid, *tid, now);
        thread_begin(tracer, thread, now);
        observe_reopen(tracer, thread);
        thread->turns_at_attach = thread->watch.schedule.turns;
        aside_at_attach(tracer, thread);
    }
    return has_changed;
}

static struct error *seize_process(struct tracer *tracer, uint32_t pid)
{
    int code = ESRCH;
    for (int pass = 0; pass < MOST_PASSES && seize_threads(tracer, pid, &code); pass++)
        continue;
    struct traced_process *process = map_pointer(&tracer->processes, pid);
    if (!process)
        return refusal(pid, code);
    process->mappings.read_at = clock_now();
    mappings_refresh(&process->mappings, tracer->queue, pid);
    return NULL;
}

static struct error *seize_family(struct tracer *tracer, uint32_t pid)
{
    AUTO(vector_free) struct ids family = {0};
    TRY(seize_process(tracer, pid));
    procfs_children(pid, &family);
    for (size_t i = 0; i < family.count; i++) {
        uint32_t child = family.items[i];
        if (child == (uint32_t)getppid()) /* dwell's front, whose child this is */
            continue;
        AUTO_ERROR struct error *error = seize_process(tracer, child);
        if (error && error->code != ESRCH && procfs_status_number(child, "TracerPid") != gettid())
            tracer_warn(tracer, WARNED_OF_REFUSAL, "%s", error->message);
        procfs_children(child, &family);
    }
    return NULL;
}

struct error *attach_target(struct tracer *tracer)
{
    const struct target *target = tracer->options.target;
    uint32_t pid = (uint32_t)target->pid;
    if (target->kind == TARGET_PROCESS)
        return target->alone ? seize_process(tracer, pid) : seize_family(tracer, pid);
    if (target->kind != TARGET_LAUNCHED)
        return error_new("ptrace cannot record a cgroup or the whole machine: name a process");
    if (ptrace(PTRACE_SEIZE, pid, NULL, trace_options(tracer)))
        return refusal(pid, errno);
    aside_at_launch(tracer, thread_add(tracer, pid, pid));
    return NULL;
}

/* Returns whether it has seized any. One that a seized thread has made is ours already. */
static bool seize_script_threads(struct tracer *tracer, uint32_t pid)
{
    AUTO(vector_free) struct ids tids = {0};
    bool has_seized = false;
    procfs_threads(pid, &tids);
    vector_for_each (tid, &tids) {
        struct traced_thread *thread = map_pointer(&tracer->threads, *tid);
        if (thread && !thread->is_detached) {
            thread->has_brief_options |= !thread->process->stays_attached;
            continue;
        }
        if (procfs_is_kernel_worker(pid, *tid) || seize_thread(*tid, trace_options(tracer)))
            continue;
        has_seized = true;
        if (thread)
            thread_remove(tracer, thread);
        thread = thread_add(tracer, pid, *tid);
        thread->is_detached = false;
        thread_take_over(tracer, thread);
        thread_begin(tracer, thread, clock_now());
        thread->turns_at_attach = thread->watch.schedule.turns;
    }
    return has_seized;
}

void attach_for_scripts(struct tracer *tracer, uint32_t pid)
{
    struct script_reader *scripts = tracer->options.scripts;
    struct traced_process *process = map_pointer(&tracer->processes, pid);
    if (!scripts || (process && process->stays_attached) ||
        !scripts->has_interpreter(scripts, pid) ||
        tracing_habit_of(&tracer->habits, pid) != TRACES_NOTHING)
        return;
    for (int pass = 0; pass < MOST_PASSES && seize_script_threads(tracer, pid); pass++) {
        process = map_pointer(&tracer->processes, pid);
        process->stays_attached = true;
    }
    if (!tracer->has_sought_hidden_files)
        tracer->watches_births = privileged_files_are_hidden();
    tracer->has_sought_hidden_files = true;
}
