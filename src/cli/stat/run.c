#include "cli/stat/run.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "job/front.h"
#include "job/launch.h"
#include "job/signals.h"
#include "process/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define NEVER UINT64_MAX
#define LONGEST_SLEEP (100 * MILLISECOND)
#define SHORTEST_LOOK_PERIOD (5 * MILLISECOND)

enum {
    /* Looking at /proc may take one part in this many of a core. */
    LOOK_COST_RATIO = 20
};

struct stat_watch {
    const struct stat_options *options;
    struct stat_run *run;
    pid_t child; /* 0 for a process that was running already */
    struct meter meter;
    sigset_t signals;
    uint64_t start, next_poll, next_interval;
    struct stat_counts reported; /* the totals at the end of the last interval */
};

static void watch_end(struct stat_watch *watch)
{
    meter_close(&watch->meter);
    free(watch->reported.readings);
}

static void give_up_counters(struct stat_watch *watch, const struct error *refusal)
{
    meter_close(&watch->meter);
    vector_for_each (counter, watch->options->counters) {
        if (!counter->unavailable)
            counter->unavailable = xstrdup(refusal->message);
        counter->encodings.count = 0;
    }
}

static void count_thread(struct stat_watch *watch, uint32_t tid, unsigned flags)
{
    AUTO_ERROR struct error *error = meter_add_thread(&watch->meter, watch->options->counters,
                                                      (pid_t)tid, flags | METER_DESCENDANTS);
    if (error && error->code != ESRCH)
        give_up_counters(watch, error);
}

static struct stat_counts counts_now(const struct stat_watch *watch, uint64_t now)
{
    double elapsed = (double)(now - watch->start);
    return (struct stat_counts){elapsed, elapsed, poller_usage(&watch->run->poller),
                                meter_read(&watch->meter, watch->options->counters)};
}

static void report_interval(struct stat_watch *watch, const struct stat_counts *total)
{
    struct stat_counts *before = &watch->reported;
    size_t count = watch->options->counters->count, size = (count + 1) * sizeof *total->readings;
    AUTO_FREE struct meter_reading *change = xmemdup(total->readings, size);
    for (size_t i = 0; before->readings && i < count; i++) {
        change[i].count -= before->readings[i].count;
        change[i].enabled_ns -= before->readings[i].enabled_ns;
        change[i].running_ns -= before->readings[i].running_ns;
    }
    struct stat_counts interval = {total->end_ns, total->end_ns - before->end_ns,
                                   usage_since(&total->usage, &before->usage), change};
    watch->options->on_interval(watch->options->context, &interval);
    free(before->readings);
    *before = *total;
    before->readings = xmemdup(total->readings, size);
}

/* Returns false when the process is gone. */
static bool poll_when_due(struct stat_watch *watch, uint64_t now)
{
    if (now < LESSER(watch->next_poll, watch->next_interval))
        return true;
    uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    bool lives = poller_poll(&watch->run->poller);
    uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    watch->next_poll = now + GREATER(SHORTEST_LOOK_PERIOD, cost * LOOK_COST_RATIO);
    if (lives && now >= watch->next_interval) {
        struct stat_counts total = counts_now(watch, clock_now());
        report_interval(watch, &total);
        free(total.readings);
        while (watch->next_interval <= now)
            watch->next_interval += (uint64_t)(watch->options->interval_s * SECOND);
    }
    return lives;
}

static void sleep_until(struct stat_watch *watch, uint64_t wake)
{
    uint64_t now = clock_now();
    struct timespec timeout = clock_timespec(wake > now ? LESSER(wake - now, LONGEST_SLEEP) : 0);
    watch->run->interrupted |= signal_asks_for_end(sigtimedwait(&watch->signals, NULL, &timeout));
}

static void start_clock(struct stat_watch *watch)
{
    double interval_s = watch->options->interval_s;
    watch->start = clock_now();
    watch->next_poll = watch->run->poller.polls ? watch->start + SHORTEST_LOOK_PERIOD : NEVER;
    watch->next_interval = interval_s > 0 ? watch->start + (uint64_t)(interval_s * SECOND) : NEVER;
}

static void finish(struct stat_watch *watch)
{
    poller_end(&watch->run->poller);
    if (watch->options->interval_s > 0)
        report_interval(watch, &watch->run->total);
}

/* The file must be open by the time the process ends, and read before it is reaped. */
static struct error *reap(struct stat_watch *watch, int io_file)
{
    AUTO(buffer_free) struct buffer io = {0};
    if (io_file >= 0)
        error_free(file_read_descriptor(io_file, 4096, &io));
    struct rusage rusage = {0};
    int status = 0;
    struct error *error = launch_reap(watch->child, &status, &rusage);
    front_note_end(status);
    watch->run->status = launch_shell_status(status);
    watch->run->total.usage = usage_of_ended_process(&rusage, buffer_text(&io));
    return error;
}

static struct error *count_command(struct stat_watch *watch)
{
    const struct stat_options *options = watch->options;
    struct stat_run *run = watch->run;
    struct launch launch;
    TRY(launch_hold(&(struct launch_options){.command = options->command}, &launch));
    watch->child = launch.pid;
    AUTO_FREE char *io_path = xformat("/proc/%d/io", launch.pid);
    AUTO_CLOSE int io_file = open(io_path, O_RDONLY | O_CLOEXEC);
    count_thread(watch, (uint32_t)launch.pid, METER_FROM_EXEC);
    run->poller.root = (uint32_t)launch.pid;
    run->poller.meter_flags = METER_FROM_EXEC;
    if (options->per_thread || options->interval_s > 0)
        poller_poll(&run->poller);

    front_follow(launch.pid);
    start_clock(watch);
    struct error *error = launch_release(&launch);
    while (!launch_has_ended(launch.pid)) {
        if (!error && front_is_gone())
            return error_new("dwell was killed");
        front_follow(launch.pid);
        poll_when_due(watch, clock_now());
        sleep_until(watch, LESSER(watch->next_poll, watch->next_interval));
    }
    run->total = counts_now(watch, clock_now());
    AUTO_ERROR struct error *lost_status = reap(watch, io_file);
    error = error ? error : TAKE(lost_status);
    if (!error)
        finish(watch);
    return error;
}

static struct error *count_process(struct stat_watch *watch)
{
    const struct stat_options *options = watch->options;
    struct stat_run *run = watch->run;
    long process = procfs_status_number((uint32_t)options->pid, "Tgid");
    if (process > 0 && process != options->pid)
        return error_new("%ld is a thread; its process is %ld", options->pid, process);
    run->poller.root = (uint32_t)options->pid;
    if (!poller_poll(&run->poller))
        return error_new("there is no process %ld", options->pid);
    start_clock(watch);
    vector_for_each (thread, &run->poller.threads)
        count_thread(watch, thread->tid, 0);

    uint64_t duration = (uint64_t)(options->duration_s * SECOND);
    uint64_t end = duration ? watch->start + duration : NEVER;
    for (uint64_t now; (now = clock_now()) < end && !run->interrupted && poll_when_due(watch, now);)
        sleep_until(watch, LESSER(end, LESSER(watch->next_poll, watch->next_interval)));
    poller_poll(&run->poller);
    run->total = counts_now(watch, clock_now());
    finish(watch);
    return NULL;
}

struct error *stat_run(const struct stat_options *options, struct stat_run *run)
{
    *run = (struct stat_run){.poller.counters = options->per_thread ? options->counters : NULL};
    AUTO(watch_end) struct stat_watch watch = {.options = options, .run = run};
    static const int signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigemptyset(&watch.signals);
    for (size_t i = 0; i < LENGTH(signals); i++)
        sigaddset(&watch.signals, signals[i]);
    return options->pid ? count_process(&watch) : count_command(&watch);
}

void stat_run_free(struct stat_run *run)
{
    free(run->total.readings);
    poller_free(&run->poller);
}
