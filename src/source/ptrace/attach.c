/* Takes hold of the target's threads. PTRACE_SEIZE neither stops nor wakes them. */
#include "source/ptrace/state.h"

#include "source/obstacle.h"
#include "source/procfs.h"

#include <errno.h>
#include <sys/ptrace.h>

static bool seize(const struct tracer *tracer, uint32_t tid)
{
    long options =
        PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
    if (!tracer->options.target->alone)
        options |= PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    return ptrace(PTRACE_SEIZE, tid, NULL, options) == 0;
}

static struct error *refusal(uint32_t pid, int code)
{
    AUTO(obstacle_free) struct obstacle obstacle = obstacle_to_ptrace(pid, code);
    struct error *error =
        error_new("cannot trace process %u: %s. %s", pid, obstacle.cause, obstacle.remedy);
    error->code = code;
    return error;
}

/* Returns how many were new. A thread that a seized one has made is ours already, and refuses. */
static size_t seize_threads(struct tracer *tracer, uint32_t pid, int *code)
{
    AUTO(vector_free) struct ids tids = {0};
    size_t count = 0;
    procfs_threads(pid, &tids);
    vector_for_each (tid, &tids) {
        if (map_find(&tracer->threads, *tid) || procfs_is_kernel_worker(pid, *tid))
            continue;
        if (!seize(tracer, *tid)) {
            *code = errno;
            continue;
        }
        struct traced_thread *thread = thread_add(tracer, pid, *tid);
        uint64_t now = clock_now();
        procfs_push_thread(tracer->queue, pid, *tid, now);
        thread_begin(tracer, thread, now);
        observe_reopen(tracer, thread);
        aside_at_attach(tracer, thread);
        count++;
    }
    return count;
}

static struct error *seize_process(struct tracer *tracer, uint32_t pid)
{
    int code = ESRCH;
    while (seize_threads(tracer, pid, &code))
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
    if (!seize(tracer, pid))
        return refusal(pid, errno);
    aside_at_launch(tracer, thread_add(tracer, pid, pid));
    return NULL;
}
