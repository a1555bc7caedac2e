#include "source/obstacle.h"

#include "base/system/file.h"
#include "process/procfs.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Debian's and Ubuntu's kernels have further levels, which refuse all but CAP_SYS_ADMIN. */
    HIGHEST_USUAL_PARANOID = 2
};

static struct obstacle found(char *cause, const char *remedy)
{
    return (struct obstacle){cause, xstrdup(remedy)};
}

void obstacle_free(struct obstacle *obstacle)
{
    free(obstacle->cause);
    free(obstacle->remedy);
    *obstacle = (struct obstacle){0};
}

static bool is_denial(int code)
{
    return code == EPERM || code == EACCES;
}

static bool judge_common(const struct refusal_facts *facts, struct obstacle *obstacle)
{
    if (facts->code == EMFILE)
        *obstacle =
            found(xformat("the limit of %ld open descriptors is too low", facts->descriptors),
                  "Raise it with `ulimit -n 65536`, or `docker run --ulimit nofile=65536`.");
    else if (facts->code == ESRCH)
        *obstacle = found(xstrdup("there is no such process"), "Check its id with `ps`.");
    else
        return false;
    return true;
}

static struct obstacle foreign_process(void)
{
    return found(xstrdup("the process is another user's, or has changed its rights"),
                 "Run dwell as that user or with sudo; in Docker add `--cap-add SYS_PTRACE`.");
}

static struct obstacle judge_perf_denial(const struct refusal_facts *facts)
{
    long needed = facts->pid < 0 ? 0 : 2;
    if (facts->may_monitor && !facts->may_administer && facts->paranoid > HIGHEST_USUAL_PARANOID &&
        !facts->opens_on_self)
        return found(xformat("kernel.perf_event_paranoid is %ld, at which this kernel takes "
                             "CAP_SYS_ADMIN and not CAP_PERFMON",
                             facts->paranoid),
                     "Run `sudo sysctl kernel.perf_event_paranoid=2`, or run dwell with sudo; in "
                     "Docker add `--cap-add SYS_ADMIN`.");
    if (!facts->may_monitor && facts->paranoid > needed &&
        (facts->pid < 0 || !facts->opens_on_self))
        return (struct obstacle){xformat("kernel.perf_event_paranoid is %ld", facts->paranoid),
                                 xformat("Run `sudo sysctl kernel.perf_event_paranoid=%ld`, or run "
                                         "dwell with sudo.",
                                         needed)};
    if (facts->is_foreign && !facts->may_trace && !facts->may_monitor)
        return foreign_process();
    if (facts->opens_on_self && facts->code == EPERM && !facts->may_lock)
        return found(xformat("this user's locked memory is used up (kernel.perf_event_mlock_kb is "
                             "%ld for each core, and `ulimit -l` is %ld)",
                             facts->mlock_kb, facts->memlock_kb),
                     "End other profilers, or raise `ulimit -l`, or run `sudo sysctl "
                     "kernel.perf_event_mlock_kb=4100`.");
    return found(xstrdup("a security module, such as SELinux or lockdown, refuses perf events"),
                 "Its rule is named in `sudo dmesg` or the audit log.");
}

struct obstacle obstacle_judge_perf(const struct refusal_facts *facts)
{
    struct obstacle obstacle;
    if (judge_common(facts, &obstacle))
        return obstacle;
    if (facts->call_is_blocked && facts->has_filter)
        return found(
            xstrdup("a seccomp filter refuses perf_event_open"),
            facts->paranoid > HIGHEST_USUAL_PARANOID
                ? "Start the container with `--cap-add SYS_ADMIN`. A lesser capability will do "
                  "only "
                  "after `sudo sysctl kernel.perf_event_paranoid=2` on the host."
                : "Start the container with `--cap-add PERFMON` (before Docker 23, `--cap-add "
                  "SYS_ADMIN`), or allow the call in its seccomp profile. No sysctl helps.");
    if (facts->code == ENOSYS || (facts->code == ENODEV && facts->call_is_blocked))
        return found(xstrdup("this kernel has no perf events"),
                     "Use one that is built with CONFIG_PERF_EVENTS; gVisor has none.");
    if (is_denial(facts->code))
        return judge_perf_denial(facts);
    if (facts->code == ENOENT || facts->code == EOPNOTSUPP || facts->code == ENODEV)
        return found(xstrdup("this machine does not offer the event"),
                     "In a virtual machine, have the host pass on its PMU (QEMU: `-cpu host`).");
    return found(xformat("perf_event_open fails: %s", strerror(facts->code)),
                 "Use `--source ptrace`.");
}

struct obstacle obstacle_judge_ptrace(const struct refusal_facts *facts)
{
    struct obstacle obstacle;
    if (judge_common(facts, &obstacle))
        return obstacle;
    if (facts->call_is_blocked && facts->has_filter)
        return found(xstrdup("a seccomp filter refuses ptrace"),
                     "Start the container with `--cap-add SYS_PTRACE`, or allow the call in its "
                     "seccomp profile.");
    if (facts->tracer_pid > 0)
        return found(xformat("thread %ld, such as a debugger or strace, traces it already",
                             facts->tracer_pid),
                     "Detach that first, or use `--source perf`.");
    long needed = facts->pid > 0 ? 0 : 1;
    if (facts->yama_scope >= 3)
        return (struct obstacle){
            xstrdup("Yama's kernel.yama.ptrace_scope is 3"),
            xformat("That binds root too, until a reboot: set it to %ld in /etc/sysctl.d and "
                    "reboot.",
                    needed)};
    if (facts->is_foreign && !facts->may_trace)
        return foreign_process();
    if (facts->yama_scope == 2 && !facts->may_trace)
        return (struct obstacle){
            xstrdup("Yama's kernel.yama.ptrace_scope is 2"),
            xformat("Run `sudo sysctl kernel.yama.ptrace_scope=%ld`, or run dwell with sudo.",
                    needed)};
    if (facts->yama_scope == 1 && !facts->may_trace && facts->pid > 0)
        return found(
            xstrdup("Yama's kernel.yama.ptrace_scope is 1, which allows only dwell's descendants"),
            "Run `sudo sysctl kernel.yama.ptrace_scope=0`, or run dwell with sudo.");
    if (is_denial(facts->code))
        return found(xstrdup("a security module, such as AppArmor or SELinux, refuses ptrace"),
                     "Its rule is named in `sudo dmesg` or the audit log.");
    return found(xformat("ptrace fails: %s", strerror(facts->code)), "Use `--source perf`.");
}

static long soft_limit(int resource, long unit)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    return limit.rlim_cur == RLIM_INFINITY ? -1 : (long)(limit.rlim_cur / unit);
}

static struct refusal_facts gather(long pid, int code)
{
    uint32_t self = (uint32_t)gettid();
    AUTO_FREE char *effective = procfs_status_text(self, "CapEff");
    uint64_t capabilities = effective ? strtoull(effective, NULL, 16) : 0;
    /* Capabilities in a user namespace do not count for perf events. */
    AUTO_FREE char *users = file_read_text("/proc/self/uid_map");
    bool is_global = !users || strstr(users, "4294967295");

    /* The files of a process that is not dumpable belong to root. */
    AUTO_FREE char *file = xformat("/proc/%ld/status", pid);
    struct stat owner;
    return (struct refusal_facts){
        .code = code,
        .pid = pid,
        .has_filter = procfs_status_number(self, "Seccomp") > 0,
        .may_monitor =
            is_global && (capabilities >> CAP_PERFMON & 1 || capabilities >> CAP_SYS_ADMIN & 1),
        .may_administer = is_global && capabilities >> CAP_SYS_ADMIN & 1,
        .may_trace = capabilities >> CAP_SYS_PTRACE & 1,
        .may_lock = is_global && capabilities >> CAP_IPC_LOCK & 1,
        .is_foreign = pid > 0 && stat(file, &owner) == 0 && owner.st_uid != getuid(),
        .paranoid = file_read_number("/proc/sys/kernel/perf_event_paranoid", -1),
        .yama_scope = file_read_number("/proc/sys/kernel/yama/ptrace_scope", 0),
        .tracer_pid = procfs_status_number(pid > 0 ? (uint32_t)pid : self, "TracerPid"),
        .mlock_kb = file_read_number("/proc/sys/kernel/perf_event_mlock_kb", 0),
        .memlock_kb = soft_limit(RLIMIT_MEMLOCK, 1024),
        .descriptors = soft_limit(RLIMIT_NOFILE, 1),
    };
}

static struct refusal_facts gather_for_perf(long pid, int code)
{
    struct refusal_facts facts = gather(pid, code);
    /* The kernel checks the flags first, before any right. */
    facts.call_is_blocked =
        syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno != EINVAL;
    struct perf_event_attr clock = {.size = sizeof clock,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .disabled = true,
                                    .exclude_kernel = true};
    AUTO_CLOSE int event =
        (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    facts.opens_on_self = event >= 0;
    return facts;
}

struct obstacle obstacle_to_perf(long pid, int code)
{
    struct refusal_facts facts = gather_for_perf(pid, code);
    return obstacle_judge_perf(&facts);
}

struct obstacle obstacle_to_kernel_frames(int code)
{
    struct refusal_facts facts = gather_for_perf(0, code);
    if (facts.opens_on_self && facts.paranoid > 1 && !facts.may_monitor)
        return found(xformat("kernel.perf_event_paranoid is %ld", facts.paranoid),
                     "Run `sudo sysctl kernel.perf_event_paranoid=1`, or run dwell with sudo.");
    return obstacle_judge_perf(&facts);
}

/* To Yama, a descendant is like a program that dwell is yet to start. */
static struct refusal_facts gather_for_ptrace(long pid, int code)
{
    struct refusal_facts facts = gather(pid, code);
    for (long ancestor = pid; ancestor > 0;)
        if ((ancestor = procfs_status_number((uint32_t)ancestor, "PPid")) == getpid())
            facts.pid = 0;
    return facts;
}

struct obstacle obstacle_to_memory(long pid)
{
    struct refusal_facts facts = gather_for_ptrace(pid, EPERM);
    facts.tracer_pid = 0;
    return obstacle_judge_ptrace(&facts);
}

struct obstacle obstacle_to_ptrace(long pid, int code)
{
    struct refusal_facts facts = gather_for_ptrace(pid, code);
    facts.call_is_blocked = ptrace(PTRACE_SEIZE, 0, NULL, NULL) < 0 && errno != ESRCH;
    return obstacle_judge_ptrace(&facts);
}
