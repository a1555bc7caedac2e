#include "source/stop/ignored_signals.h"

#include "base/system/file.h"
#include "process/procfs.h"

#include <signal.h>

#define SET_OF(signal) (UINT64_C(1) << ((signal)-1))

static uint64_t read_set(const char *status, const char *field)
{
    return procfs_field_number(status, field, 16);
}

static uint64_t ignored_set(const char *status)
{
    uint64_t by_default = SET_OF(SIGCHLD) | SET_OF(SIGWINCH) | SET_OF(SIGURG) | SET_OF(SIGCONT);
    return read_set(status, "SigIgn") | (by_default & ~read_set(status, "SigCgt"));
}

bool signal_is_ignored(uint32_t tid, int signal)
{
    AUTO_FREE char *status = file_read_text("/proc/%u/status", tid);
    return ignored_set(status) & SET_OF(signal);
}

bool ignored_signal_is_pending(uint32_t tid)
{
    AUTO_FREE char *status = file_read_text("/proc/%u/status", tid);
    return (read_set(status, "SigPnd") | read_set(status, "ShdPnd")) & ~read_set(status, "SigBlk") &
           ignored_set(status);
}
