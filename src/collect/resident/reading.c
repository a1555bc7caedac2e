#include "collect/resident/reading.h"

#include "base/system/file.h"
#include "process/procfs.h"

#include <linux/kcmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t bytes_of(const char *status, const char *label)
{
    return procfs_field_number(status, label, 10) << 10;
}

static bool read_status(struct resident_reading *reading, uint32_t tid)
{
    AUTO_FREE char *status = file_read_text("/proc/%u/status", tid);
    if (!procfs_field(status, "RssAnon"))
        return false;
    reading->tid = tid;
    reading->parent = (uint32_t)procfs_field_number(status, "PPid", 10);
    reading->threads = (uint32_t)procfs_field_number(status, "Threads", 10);
    /* The kernel leaves reserved huge pages out of VmRSS. */
    reading->anonymous = bytes_of(status, "RssAnon") + bytes_of(status, "HugetlbPages");
    reading->file = bytes_of(status, "RssFile");
    reading->shared = bytes_of(status, "RssShmem");
    reading->swapped = bytes_of(status, "VmSwap");
    reading->mapped = bytes_of(status, "VmSize");
    reading->greatest = bytes_of(status, "VmHWM");
    return true;
}

static bool read_any_status(struct resident_reading *reading)
{
    if (read_status(reading, reading->pid))
        return true;
    AUTO(vector_free) struct ids tids = {0};
    procfs_threads(reading->pid, &tids);
    vector_for_each (tid, &tids)
        if (read_status(reading, *tid))
            return true;
    return false;
}

struct resident_reading resident_reading_take(uint32_t pid, bool wants_faults)
{
    struct resident_reading reading = {.pid = pid, .is_gone = true};
    struct procfs_stat stat;
    if (!procfs_read_stat(pid, wants_faults ? 0 : pid, &stat))
        return reading;
    reading.start_ticks = stat.start_ticks;
    reading.faults = stat.own.minor_faults + stat.own.major_faults;
    reading.family = stat.start_stack;
    reading.is_forked = stat.flags & PF_FORKNOEXEC;
    reading.is_gone = !read_any_status(&reading);
    reading.died_of_sigkill = reading.is_gone && stat.exit_code == SIGKILL;
    return reading;
}

/* Containers often refuse kcmp. A true fork leaves out the pages of files, so its sizes differ. */
bool resident_reading_borrows(const struct resident_reading *child,
                              const struct resident_reading *parent)
{
    if (!child->is_forked || child->family != parent->family)
        return false;
    long order = syscall(SYS_kcmp, child->tid, parent->tid, KCMP_VM, 0, 0);
    return order >= 0 ? order == 0 : child->file == parent->file && child->mapped == parent->mapped;
}
