#include "source/counters/usage.h"

#include "base/clock.h"
#include "base/system/file.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* Positions in a stat file, as proc(5) numbers them. Each has its reaped children's part later. */
enum {
    STAT_FIRST_NUMBER = 4,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER_TICKS = 14,
    STAT_SYSTEM_TICKS = 15,
    STAT_END = 18,
};

struct usage usage_unknown(void)
{
    struct usage usage;
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++)
        usage.of[i] = NAN;
    return usage;
}

static double labelled_number(const char *text, const char *label)
{
    const char *found = text ? strstr(text, label) : NULL;
    return found ? strtod(found + strlen(label), NULL) : NAN;
}

static void read_io(const char *text, struct usage *usage)
{
    usage->of[USAGE_READ_BYTES] = labelled_number(text, "rchar:");
    usage->of[USAGE_WRITTEN_BYTES] = labelled_number(text, "\nwchar:");
    usage->of[USAGE_READ_CALLS] = labelled_number(text, "\nsyscr:");
    usage->of[USAGE_WRITE_CALLS] = labelled_number(text, "\nsyscw:");
    usage->of[USAGE_DISK_READ_BYTES] = labelled_number(text, "\nread_bytes:");
    usage->of[USAGE_DISK_WRITTEN_BYTES] = labelled_number(text, "\nwrite_bytes:");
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
    return usage;
}

static bool read_stat(const char *folder, bool with_children, struct usage *usage, char *name)
{
    AUTO_FREE char *stat = file_read_text("%s/stat", folder);
    char *open = stat ? strchr(stat, '(') : NULL, *close = stat ? strrchr(stat, ')') : NULL;
    if (!open || !close || strlen(close) < sizeof ") S")
        return false;
    if (name)
        snprintf(name, THREAD_NAME_SIZE, "%.*s", (int)(close - open - 1), open + 1);
    double field[STAT_END] = {0};
    char *rest = close + strlen(") S");
    for (int i = STAT_FIRST_NUMBER; i < STAT_END; i++)
        field[i] = strtod(rest, &rest);

    double tick = (double)SECOND / (double)sysconf(_SC_CLK_TCK), children = with_children;
    *usage = usage_unknown();
    usage->of[USAGE_MINOR_FAULTS] =
        field[STAT_MINOR_FAULTS] + children * field[STAT_MINOR_FAULTS + 1];
    usage->of[USAGE_MAJOR_FAULTS] =
        field[STAT_MAJOR_FAULTS] + children * field[STAT_MAJOR_FAULTS + 1];
    usage->of[USAGE_USER_NS] =
        tick * (field[STAT_USER_TICKS] + children * field[STAT_USER_TICKS + 2]);
    usage->of[USAGE_SYSTEM_NS] =
        tick * (field[STAT_SYSTEM_TICKS] + children * field[STAT_SYSTEM_TICKS + 2]);
    add_up(usage);
    AUTO_FREE char *io = file_read_text("%s/io", folder);
    read_io(io, usage);
    return true;
}

bool usage_of_process(uint32_t pid, struct usage *usage)
{
    AUTO_FREE char *folder = xformat("/proc/%u", pid);
    AUTO_FREE char *status = file_read_text("%s/status", folder);
    if (!read_stat(folder, true, usage, NULL))
        return false;
    usage->of[USAGE_PEAK_BYTES] = 1024 * labelled_number(status, "\nVmHWM:");
    return true;
}

bool usage_of_thread(uint32_t pid, uint32_t tid, struct usage *usage, char name[THREAD_NAME_SIZE])
{
    AUTO_FREE char *folder = xformat("/proc/%u/task/%u", pid, tid);
    struct usage read;
    if (!read_stat(folder, false, &read, name))
        return false;
    AUTO_FREE char *schedule = file_read_text("%s/schedstat", folder);
    AUTO_FREE char *status = file_read_text("%s/status", folder);
    if (!status)
        return false;
    /* Finer than the ticks of the stat file. */
    if (schedule)
        read.of[USAGE_CPU_NS] = strtod(schedule, NULL);
    read.of[USAGE_PREEMPTIONS] = labelled_number(status, "\nnonvoluntary_ctxt_switches:");
    read.of[USAGE_SWITCHES] =
        read.of[USAGE_PREEMPTIONS] + labelled_number(status, "\nvoluntary_ctxt_switches:");
    *usage = read;
    return true;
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
