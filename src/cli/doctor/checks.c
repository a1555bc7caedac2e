#include "cli/doctor/checks.h"

#include "base/system/file.h"
#include "base/system/install.h"
#include "base/system/library.h"
#include "base/system/search_path.h"
#include "cli/doctor/trial.h"
#include "symbols/kernel.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    HIGH_FREQUENCY = 10000
};

static const struct obstacle none;

static struct obstacle obstacle_of(char *cause, const char *remedy)
{
    return (struct obstacle){cause, xstrdup(remedy)};
}

/* The event is never enabled. Returns the errno of a refusal. */
static int try_event(uint32_t type, uint64_t config, bool in_kernel, pid_t pid)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = type,
                                         .config = config,
                                         .disabled = true,
                                         .exclude_kernel = !in_kernel,
                                         .exclude_hv = true};
    AUTO_CLOSE int event = (int)syscall(SYS_perf_event_open, &attributes, pid,
                                        pid < 0 ? sched_getcpu() : -1, -1, PERF_FLAG_FD_CLOEXEC);
    return event < 0 ? errno : 0;
}

static struct obstacle try_kernel_frames(void)
{
    int code = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, true, 0);
    if (code)
        return obstacle_to_kernel_frames(code);
    if (kernel_text_start(KERNEL_SYMBOLS_PATH))
        return trial_run((struct trial){.proof = PROOF_KERNEL_FRAMES});
    return obstacle_of(
        xformat(KERNEL_SYMBOLS_PATH " shows no addresses (kernel.kptr_restrict is %ld, and "
                                    "kernel.perf_event_paranoid is %ld)",
                file_read_number("/proc/sys/kernel/kptr_restrict", 0),
                file_read_number("/proc/sys/kernel/perf_event_paranoid", 0)),
        "Run `sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`; in Docker add "
        "`--cap-add SYSLOG`.");
}

static struct obstacle try_counters(void)
{
    int code = try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false, 0);
    return code ? obstacle_to_perf(0, code) : trial_run((struct trial){.proof = PROOF_CYCLES});
}

static struct obstacle try_whole_machine(void)
{
    int code = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, false, -1);
    return code ? obstacle_to_perf(-1, code) : trial_run((struct trial){.proof = PROOF_WHOLE_CPU});
}

static struct obstacle try_rate(void)
{
    long highest = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
    if (highest >= HIGH_FREQUENCY)
        return trial_run((struct trial){.frequency = HIGH_FREQUENCY});
    return obstacle_of(xformat("kernel.perf_event_max_sample_rate is %ld", highest),
                       "Run `sudo sysctl kernel.perf_event_max_sample_rate=100000`.");
}

/* Attaching takes events for each thread on each core. */
static struct obstacle try_descriptors(void)
{
    enum {
        THREADS = 100,
        EVENTS = 4
    };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_max >= (rlim_t)sysconf(_SC_NPROCESSORS_ONLN) * THREADS * EVENTS)
        return trial_run((struct trial){.as_stranger = true});
    return obstacle_judge_perf(
        &(struct refusal_facts){.code = EMFILE, .descriptors = (long)limit.rlim_max});
}

static struct obstacle missing(const char *what, const char *package)
{
    return (struct obstacle){
        xformat("%s is not installed", what),
        xformat("Install it: on Debian and Ubuntu, `sudo apt install %s`.", package)};
}

static struct obstacle try_program(const char *name, const char *package)
{
    AUTO_FREE char *path = search_path_find(name);
    return path ? none : missing(name, package);
}

static struct obstacle try_library(const char *soname, const char *package)
{
    if (!soname)
        return obstacle_of(xstrdup("this dwell was built without it"),
                           "Install the package that make names, and build dwell again.");
    AUTO_ERROR struct error *error = library_load(soname, NULL, 0);
    return error ? missing(soname, package) : none;
}

static struct obstacle try_own_library(const char *name)
{
    AUTO_FREE char *path = NULL;
    AUTO_ERROR struct error *error = install_find_library(name, &path);
    return error ? obstacle_of(xstrdup(error->message), "Install dwell again.") : none;
}

static void add(struct checks *checks, const char *name, const char *purpose,
                struct obstacle obstacle)
{
    vector_push(checks, (struct check){name, purpose, obstacle});
}

void checks_run(struct checks *checks)
{
    signal(SIGCHLD, SIG_DFL);
    add(checks, "perf", "sampling at the least cost", trial_run((struct trial){0}));
    bool lacks_perf = checks->items[0].obstacle.cause;
    add(checks, "ptrace", "sampling without perf, and very deep stacks",
        trial_run((struct trial){.by_ptrace = true}));
    add(checks, "memory", "stacks of waits, causes and Python's frames",
        trial_run((struct trial){.proof = PROOF_WAIT, .by_ptrace = lacks_perf}));
    add(checks, "attach", "ptrace and memory with -p",
        trial_run((struct trial){.by_ptrace = true, .as_stranger = true}));
    add(checks, "descriptors", "-p by perf on 100 threads", try_descriptors());
    add(checks, "rate", "-F 10000 by perf", try_rate());
    add(checks, "kernel", "kernel functions in stacks", try_kernel_frames());
    add(checks, "machine", "--all and --cgroup", try_whole_machine());
    add(checks, "counters", "cycles, cache misses and other hardware events", try_counters());
    add(checks, "agent", "--locks, --heap, frames and tasks", try_own_library("libdwell-agent.so"));
    add(checks, "libprofiler", "programs made for gperftools", try_own_library("libprofiler.so.0"));
    add(checks, "valgrind", "counts of loops, blocks and cache",
        try_program("valgrind", "valgrind"));
    add(checks, "graphviz", "call graphs as pictures", try_program("dot", "graphviz"));
    add(checks, "libpfm", "the processor maker's event names", try_library(SONAME_PFM, "libpfm4"));
    add(checks, "libcurl", "dwell push", try_library(SONAME_CURL, "libcurl4"));
    add(checks, "libedit", "dwell shell on a terminal", try_library(SONAME_EDIT, "libedit2"));
    add(checks, "ncurses", "the screen of dwell top", try_library(SONAME_NCURSESW, "libncursesw6"));
}

void checks_free(struct checks *checks)
{
    vector_for_each (check, checks)
        obstacle_free(&check->obstacle);
    vector_free(checks);
}
