#include "source/stop/ignored_signals.h"

#include "base/system/file.h"

#include <signal.h>
#include <string.h>

#define SET_OF(signal) (UINT64_C(1) << ((signal)-1))

static uint64_t read_set(const char *status, const char *field)
{
    const char *found = status ? strstr(status, field) : NULL;
    return found ? strtoull(found + strlen(field), NULL, 16) : 0;
}

static uint64_t ignored_set(const char *status)
{
    uint64_t by_default = SET_OF(SIGCHLD) | SET_OF(SIGWINCH) | SET_OF(SIGURG) | SET_OF(SIGCONT);
    return read_set(status, "\nSigIgn:") | (by_default & ~read_set(status, "\nSigCgt:"));
}

bool signal_is_ignored(uint32_t tid, int signal)
{
    AUTO_FREE char *status = file_read_text("/proc/%u/status", tid);
    return ignored_set(status) & SET_OF(signal);
}

bool ignored_signal_is_pending(uint32_t tid)
{
    AUTO_FREE char *status = file_read_text("/proc/%u/status", tid);
    return (read_set(status, "\nSigPnd:") | read_set(status, "\nShdPnd:")) &
           ~read_set(status, "\nSigBlk:") & ignored_set(status);
}
