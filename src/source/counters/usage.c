#include "source/counters/usage.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "process/procfs.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

struct usage usage_unknown(void)
{
    struct usage usage;
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++)
        usage.of[i] = NAN;
    return usage;
}

static double labelled_number(const char *text, const char *label)
{
    const char *value = procfs_field(text, label);
    return value ? strtod(value, NULL) : NAN;
}

static void read_io(const char *text, struct usage *usage)
{
    usage->of[USAGE_READ_BYTES] = labelled_number(text, "rchar");
    usage->of[USAGE_WRITTEN_BYTES] = labelled_number(text, "wchar");
    usage->of[USAGE_READ_CALLS] = labelled_number(text, "syscr");
    usage->of[USAGE_WRITE_CALLS] = labelled_number(text, "syscw");
    usage->of[USAGE_DISK_READ_BYTES] = labelled_number(text, "read_bytes");
    usage->of[USAGE_DISK_WRITTEN_BYTES] = labelled_number(text, "write_bytes");
}

static void add_up(struct usage *usage)
{
    usage->of[USAGE_CPU_NS] = usage->of[USAGE_USER_NS] + usage->of[USAGE_SYSTEM_NS];
    usage->of[USAGE_FAULTS] = usage->of[USAGE_MINOR_FAULTS] + usage->of[USAGE_MAJOR_FAULTS];
}

static double nanoseconds(struct timeval time)
{
    return (double)time.tv_sec * SECOND + (double)time.tv_usec * MICROSECOND;
}

/* gVisor gives 0 for what it does not count. No process runs without a page fault. */
static void drop_uncounted(struct usage *usage)
{
    static const enum usage_field uncounted[] = {
        USAGE_FAULTS,      USAGE_MINOR_FAULTS,    USAGE_MAJOR_FAULTS,      USAGE_SWITCHES,
        USAGE_PREEMPTIONS, USAGE_DISK_READ_BYTES, USAGE_DISK_WRITTEN_BYTES};
    struct rusage own;
    if (usage->of[USAGE_FAULTS] > 0 || getrusage(RUSAGE_SELF, &own) != 0 || own.ru_minflt)
        return;
    for (size_t i = 0; i < LENGTH(uncounted); i++)
        usage->of[uncounted[i]] = NAN;
}

struct usage usage_of_ended_process(const struct rusage *rusage, const char *io)
{
    struct usage usage = {{
        [USAGE_USER_NS] = nanoseconds(rusage->ru_utime),
        [USAGE_SYSTEM_NS] = nanoseconds(rusage->ru_stime),
        [USAGE_PEAK_BYTES] = 1024.0 * (double)rusage->ru_maxrss,
        [USAGE_MINOR_FAULTS] = (double)rusage->ru_minflt,
        [USAGE_MAJOR_FAULTS] = (double)rusage->ru_majflt,
        [USAGE_SWITCHES] = (double)(rusage->ru_nvcsw + rusage->ru_nivcsw),
        [USAGE_PREEMPTIONS] = (double)rusage->ru_nivcsw,
    }};
    add_up(&usage);
    read_io(io, &usage);
    drop_uncounted(&usage);
    return usage;
}

/* A whole process, for which `tid` is 0, includes the children that it has waited for. */
static bool read_stat(uint32_t pid, uint32_t tid, struct usage *usage, char *name)
{
    struct procfs_stat stat;
    if (!procfs_read_stat(pid, tid, &stat))
        return false;
    if (name)
        snprintf(name, THREAD_NAME_SIZE, "%.*s", THREAD_NAME_SIZE - 1, stat.name);
    struct procfs_costs own = stat.own, children = tid ? (struct procfs_costs){0} : stat.children;
    double tick = (double)SECOND / (double)sysconf(_SC_CLK_TCK);
    *usage = usage_unknown();
    usage->of[USAGE_MINOR_FAULTS] = (double)(own.minor_faults + children.minor_faults);
    usage->of[USAGE_MAJOR_FAULTS] = (double)(own.major_faults + children.major_faults);
    usage->of[USAGE_USER_NS] = tick * (double)(own.user_ticks + children.user_ticks);
    usage->of[USAGE_SYSTEM_NS] = tick * (double)(own.system_ticks + children.system_ticks);
    add_up(usage);
    drop_uncounted(usage);
    return true;
}

bool usage_of_process(uint32_t pid, struct usage *usage)
{
    AUTO_FREE char *folder = xformat("/proc/%u", pid);
    AUTO_FREE char *status = file_read_text("%s/status", folder);
    if (!read_stat(pid, 0, usage, NULL))
        return false;
    AUTO_FREE char *io = file_read_text("%s/io", folder);
    read_io(io, usage);
    drop_uncounted(usage);
    usage->of[USAGE_PEAK_BYTES] = 1024 * labelled_number(status, "VmHWM");
    return true;
}

bool usage_of_thread(uint32_t pid, uint32_t tid, struct usage *usage, char name[THREAD_NAME_SIZE])
{
    AUTO_FREE char *folder = xformat("/proc/%u/task/%u", pid, tid);
    struct usage read;
    if (!read_stat(pid, tid, &read, name))
        return false;
    AUTO_FREE char *schedule = file_read_text("%s/schedstat", folder);
    AUTO_FREE char *status = file_read_text("%s/status", folder);
    if (!status)
        return false;
    /* Finer than the ticks of the stat file. */
    if (schedule)
        read.of[USAGE_CPU_NS] = strtod(schedule, NULL);
    read.of[USAGE_PREEMPTIONS] = labelled_number(status, "nonvoluntary_ctxt_switches");
    read.of[USAGE_SWITCHES] =
        read.of[USAGE_PREEMPTIONS] + labelled_number(status, "voluntary_ctxt_switches");
    *usage = read;
    return true;
}

void usage_read_thread_io(uint32_t pid, uint32_t tid, struct usage *usage)
{
    AUTO_FREE char *io = file_read_text("/proc/%u/task/%u/io", pid, tid);
    read_io(io, usage);
    drop_uncounted(usage);
}

void usage_add(struct usage *sum, const struct usage *more)
{
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++)
        sum->of[i] =
            i == USAGE_PEAK_BYTES ? fmax(sum->of[i], more->of[i]) : sum->of[i] + more->of[i];
}

struct usage usage_since(const struct usage *now, const struct usage *before)
{
    struct usage change = *now;
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++)
        if (i != USAGE_PEAK_BYTES)
            change.of[i] = now->of[i] < before->of[i] ? 0 : now->of[i] - before->of[i];
    return change;
}
