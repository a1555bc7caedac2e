#include "source/threads/watch.h"

#include "base/clock.h"
#include "process/remote_read.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

bool kernel_keeps_schedule(void)
{
    static _Atomic int refusal = -1;
    if (refusal < 0)
        refusal = access("/proc/thread-self/schedstat", R_OK) != 0;
    return !refusal;
}

/* Without a schedule, CPU time moves in steps of 10 ms. */
uint64_t cost_clock_now(void)
{
    return kernel_keeps_schedule() ? clock_read(CLOCK_THREAD_CPUTIME_ID) : clock_now();
}

struct watch watch_new(uint32_t pid, uint32_t tid)
{
    struct watch watch = {.pid = pid, .tid = tid};
    for (size_t i = 0; i < WATCH_FILE_COUNT; i++)
        watch.files[i] = -1;
    return watch;
}

void watch_reset(struct watch *watch)
{
    struct watch before = *watch;
    for (size_t i = 0; i < WATCH_FILE_COUNT; i++)
        if (watch->files[i] >= 0)
            close(watch->files[i]);
    *watch = watch_new(watch->pid, watch->tid);
    watch->schedule = before.schedule;
    watch->is_polled = before.is_polled;
}

/* Keeping a file open makes a read several times cheaper. Half of the limit is left to others. */
static bool may_keep(int descriptor)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)descriptor < limit.rlim_cur / 2;
}

bool watch_read(struct watch *watch, enum watch_file file, char *text, size_t size)
{
    static const char *const names[] = {"schedstat", "syscall", "stat"};
    int descriptor = watch->files[file];
    if (descriptor < 0) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%u/task/%u/%s", watch->pid, watch->tid, names[file]);
        descriptor = open(path, O_RDONLY | O_CLOEXEC);
        if (descriptor < 0)
            return false;
        if (may_keep(descriptor))
            watch->files[file] = descriptor;
    }
    ssize_t got = pread(descriptor, text, size - 1, 0);
    int reason = errno;
    if (watch->files[file] < 0)
        close(descriptor);
    text[GREATER(got, 0)] = '\0';
    errno = reason;
    return got > 0;
}

bool watch_read_schedule(struct watch *watch)
{
    char text[80], *at = text;
    if (watch->is_polled)
        return true;
    if (!watch_read(watch, WATCH_SCHEDULE, text, sizeof text))
        return false;
    watch->schedule.running_ns = strtoull(at, &at, 10);
    watch->schedule.runnable_ns = strtoull(at, &at, 10);
    watch->schedule.turns = strtoull(at, &at, 10);
    return true;
}

size_t watch_read_memory(const struct watch *watch, uint64_t address, void *bytes, size_t size)
{
    return thread_read(watch->tid, address, bytes, size);
}
