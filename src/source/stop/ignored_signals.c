#include "source/stop/ignored_signals.h"

#include "base/system/file.h"
#include "process/procfs.h"
#include "source/stop/peek.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <unistd.h>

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

bool signal_actions_are_shown(void)
{
    static _Atomic long caught = -2;
    if (caught == -2)
        caught = procfs_status_number((uint32_t)getpid(), "SigCgt");
    return caught != -1;
}

bool signal_is_ignored(uint32_t tid, int signal)
{
    AUTO_FREE char *status = file_read_text("/proc/%u/status", tid);
    return ignored_set(status) & SET_OF(signal);
}

bool signal_is_caught(uint32_t tid, int signal)
{
    AUTO_FREE char *status = file_read_text("/proc/%u/status", tid);
    return read_set(status, "SigCgt") & SET_OF(signal);
}

/* The signal that a traced thread stands stopped for, or 0. */
static int signal_held_by(uint32_t tid)
{
    struct peeked peeked = tracee_peek((pid_t)tid);
    return peeked.is_stop && peeked.status < NSIG ? peeked.status : 0;
}

bool ignored_signal_is_under_way(uint32_t tid)
{
    AUTO_FREE char *status = file_read_text("/proc/%u/status", tid);
    uint64_t waking =
        signal_actions_are_shown() ? ignored_set(status) & ~read_set(status, "SigBlk") : UINT64_MAX;
    if ((read_set(status, "SigPnd") | read_set(status, "ShdPnd")) & waking)
        return true;
    AUTO(vector_free) struct ids tids = {0};
    procfs_threads((uint32_t)procfs_field_number(status, "Tgid", 10), &tids);
    vector_for_each (other, &tids) {
        int signal = signal_held_by(*other);
        if (signal && waking & SET_OF(signal))
            return true;
    }
    return false;
}

bool shared_signal_is_pending(uint32_t tid)
{
    siginfo_t queued[8];
    struct __ptrace_peeksiginfo_args part = {.flags = PTRACE_PEEKSIGINFO_SHARED,
                                             .nr = LENGTH(queued)};
    uint64_t pending = 0, blocked;
    for (long count = ptrace(PTRACE_PEEKSIGINFO, tid, &part, queued); count > 0; count--)
        pending |= SET_OF(queued[count - 1].si_signo);
    return pending && !ptrace(PTRACE_GETSIGMASK, tid, sizeof blocked, &blocked) &&
           pending & ~blocked;
}
