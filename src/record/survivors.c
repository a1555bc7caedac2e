#include "record/survivors.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "process/procfs.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define LITTLE_WORK (100 * MILLISECOND) /* what a start script may use */
#define SOME_WORK (5 * MILLISECOND)     /* more than it takes to start a program that sleeps */
/* For how long they may be idle: before they have done any work, and after. */
#define FIRST_PATIENCE (100 * MILLISECOND)
#define PATIENCE (500 * MILLISECOND)
#define LONGEST_SOURCE_LAG SECOND

enum {
    BUSY_SHARE = 10, /* one part in this many of a core */
    MOST_PIDS_TRIED = 1000,
};

struct survivor {
    uint32_t pid;
    text_id name;
    char state;
    bool has_executed;
    pid_t session;
    uint64_t cpu_ns;
};

struct survivor_list VECTOR(struct survivor);

void survivors_free(struct survivors *survivors)
{
    map_free(&survivors->cpu_ns);
}

static bool is_alive(uint32_t pid)
{
    AUTO(vector_free) struct ids tids = {0};
    procfs_threads(pid, &tids);
    return tids.count;
}

static bool read_survivor(struct survivor *survivor)
{
    struct procfs_stat stat;
    clockid_t clock;
    if (!procfs_read_stat(survivor->pid, 0, &stat) || !is_alive(survivor->pid) ||
        clock_getcpuclockid((pid_t)survivor->pid, &clock))
        return false;
    survivor->state = stat.state;
    survivor->session = (pid_t)stat.session;
    survivor->has_executed = !(stat.flags & PF_FORKNOEXEC);
    survivor->cpu_ns = clock_read(clock);
    return true;
}

static int by_pid(const void *one, const void *other)
{
    return COMPARE(((const struct survivor *)one)->pid, ((const struct survivor *)other)->pid);
}

static struct survivor_list list_survivors(const struct recorder *recorder)
{
    struct survivor_list list = {0};
    map_for_each (entry, &recorder->tasks.processes) {
        const struct live_process *process = entry->pointer;
        struct survivor survivor = {.pid = (uint32_t)entry->key,
                                    .name = process_at(recorder->store, process->row)->name};
        if (process->living && read_survivor(&survivor))
            vector_push(&list, survivor);
    }
    vector_sort(&list, by_pid);
    return list;
}

/* The source's events are some milliseconds old. Most runs need not wait for it, as no process at
 * all is younger than the threads that are known. */
static bool may_lack_news(const struct recorder *recorder)
{
    long newest = recorder->target.pid, last = file_read_number("/proc/sys/kernel/ns_last_pid", 0);
    map_for_each (entry, &recorder->tasks.threads)
        newest = GREATER(newest, (long)entry->key);
    if (last < newest || last > newest + MOST_PIDS_TRIED)
        return true;
    for (pid_t pid = (pid_t)newest + 1; pid <= last; pid++)
        if (!tgkill(pid, pid, 0) || errno == EPERM)
            return true;
    return false;
}

static void catch_up(struct recorder *recorder, uint64_t time)
{
    uint64_t deadline = clock_now() + LONGEST_SOURCE_LAG;
    struct timespec moment = clock_timespec(MILLISECOND);
    for (recorder_step(recorder, time); recorder->delivered < time && clock_now() < deadline;
         recorder_step(recorder, time))
        nanosleep(&moment, NULL);
}

/* A process that forks and exits may leave a child that is not known yet. */
static struct survivor_list list_surely(struct recorder *recorder)
{
    for (;;) {
        struct survivor_list list = list_survivors(recorder);
        uint64_t known = recorder->tasks.processes_seen;
        if (list.count || !may_lack_news(recorder))
            return list;
        catch_up(recorder, clock_now());
        if (recorder->tasks.processes_seen == known)
            return list;
    }
}

bool survivors_took_over(struct recorder *recorder)
{
    AUTO(vector_free) struct survivor_list list = list_surely(recorder);
    const struct target *target = &recorder->target;
    const struct live_process *program =
        map_pointer(&recorder->tasks.processes, (uint32_t)target->pid);
    uint64_t theirs = 0;
    vector_for_each (survivor, &list) {
        /* A server may load its data first, and daemonize then. */
        if (program && survivor->name == process_at(recorder->store, program->row)->name &&
            !survivor->has_executed)
            return true;
        theirs += survivor->cpu_ns;
    }
    return list.count && timeval_ns(target->usage.ru_utime) + timeval_ns(target->usage.ru_stime) <
                             LITTLE_WORK + theirs;
}

static bool has_own_socket(uint32_t pid)
{
    AUTO_FREE char *pattern = xformat("/proc/%u/fd/*", pid);
    AUTO(globfree) glob_t paths = {0};
    glob(pattern, GLOB_NOSORT, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char link[16] = "";
        if (strtol(path_base(paths.gl_pathv[i]), NULL, 10) > STDERR_FILENO &&
            readlink(paths.gl_pathv[i], link, sizeof link - 1) > 0 &&
            text_starts_with(link, "socket:"))
            return true;
    }
    return false;
}

/* It has left the session, and either did so itself or serves: `setsid sleep 100` is no daemon. */
static bool is_daemon(const struct survivor *survivor, pid_t session)
{
    bool has_settled = survivor->state == 'S' || survivor->cpu_ns >= SOME_WORK; /* forks no more */
    return has_settled && survivor->session != session &&
           (!survivor->has_executed || has_own_socket(survivor->pid));
}

bool survivors_matter(const struct survivors *survivors)
{
    return survivors->is_announced || survivors->worked_ns >= SOME_WORK;
}

static void announce(struct survivors *survivors, const struct recorder *recorder,
                     const struct survivor *survivor)
{
    if (!survivors->is_announced)
        fprintf(stderr,
                "dwell: the program has ended, but %s (process %u) %s Recording goes on until it "
                "%s, or Ctrl-C.\n",
                text_at(recorder->store, survivor->name), survivor->pid,
                survivors->daemon ? "runs on as a daemon." : "is still at work.",
                survivors->daemon ? "ends" : "is done");
    survivors->is_announced = true;
}

bool survivors_look(struct survivors *survivors, struct recorder *recorder)
{
    if (survivors->daemon && is_alive(survivors->daemon))
        return true;
    AUTO(vector_free) struct survivor_list list = list_surely(recorder);
    uint64_t now = clock_now();
    bool is_first = !survivors->first_look, is_active = is_first;
    if (is_first)
        survivors->first_look = now;
    AUTO(map_free) struct map before = survivors->cpu_ns;
    survivors->cpu_ns = (struct map){0};
    survivors->daemon = 0;
    const struct survivor *busiest = NULL;
    vector_for_each (survivor, &list) {
        if (is_daemon(survivor, survivors->session)) {
            survivors->daemon = survivor->pid;
            announce(survivors, recorder, survivor);
            return true;
        }
        map_insert(&survivors->cpu_ns, survivor->pid)->value = survivor->cpu_ns;
        if (!is_first)
            survivors->worked_ns +=
                survivor->cpu_ns - LESSER(survivor->cpu_ns, map_value(&before, survivor->pid));
        is_active |= strchr("RDt", survivor->state) != NULL;
        if (!busiest || survivor->cpu_ns > busiest->cpu_ns)
            busiest = survivor;
    }
    if (!busiest)
        return false;
    if (is_active || (survivors->worked_ns - survivors->worked_then_ns) * BUSY_SHARE >
                         now - survivors->active_at) {
        survivors->active_at = now;
        survivors->worked_then_ns = survivors->worked_ns;
        if (now > survivors->first_look + PATIENCE)
            announce(survivors, recorder, busiest);
    }
    return now < survivors->active_at + (survivors_matter(survivors) ? PATIENCE : FIRST_PATIENCE);
}

void survivors_warn(const struct recorder *recorder)
{
    AUTO(vector_free) struct survivor_list list = list_survivors(recorder);
    if (!list.count)
        return;
    AUTO_FREE char *others =
        list.count > 1 ? xformat(" and %zu more", list.count - 1) : xstrdup("");
    AUTO_FREE char *name = xstrdup(text_at(recorder->store, list.items->name));
    run_warn(recorder->store, recorder->run,
             "The program left %s%s still running when the recording ended. To record that, "
             "use dwell record -p PID.",
             name, others);
}
