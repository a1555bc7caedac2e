#include "source/stop/remote_call.h"

#include "base/clock.h"
#include "source/procfs.h"
#include "source/stop/detour.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
    ENDED = -1,
};

/* The status of the thread's next stop, which stays there to be waited for: a signal whose stop was
 * reaped is lost if the tracer dies. A leader that was killed is not reported until the tracer has
 * seen to its other threads, so the wait must not block. */
static int next_stop(uint32_t tid)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    const struct timespec patience = clock_timespec(20 * MILLISECOND);
    siginfo_t info = {0};
    while (waitid(P_PID, tid, &info, WEXITED | WSTOPPED | WNOWAIT | WNOHANG | __WALL) == 0 &&
           !info.si_pid) {
        if (sigtimedwait(&child, NULL, &patience) >= 0)
            continue;
        AUTO_FREE char *state = procfs_status_text(tid, "State");
        if (!state || *state == 'Z')
            break;
    }
    int event = info.si_status >> 8;
    return info.si_code != CLD_TRAPPED || (event && event != PTRACE_EVENT_STOP) ? ENDED
                                                                                : info.si_status;
}

/* Only SIGSTOP and faults get past the mask. SIGSTOP is passed on, and the thread joins the stop of
 * its process when its tracer next lets it go. A fault would come again for ever. */
static bool run_to_call_stop(uint32_t tid, bool *should_stop)
{
    for (long signal = 0; ptrace(PTRACE_SYSCALL, tid, NULL, signal) == 0;) {
        int status = next_stop(tid);
        if (status == SYSTEM_CALL_STOP)
            return true;
        if (status == ENDED || (status >> 8 == 0 && status != SIGSTOP))
            return false;
        *should_stop |= (status & 0x7f) != SIGTRAP;
        signal = status == SIGSTOP ? SIGSTOP : 0;
    }
    return false;
}

bool remote_finish_call(uint32_t tid)
{
    bool should_stop = false;
    return run_to_call_stop(tid, &should_stop);
}

bool remote_call(uint32_t tid, long number, const uint64_t arguments[CALL_ARGUMENTS],
                 int64_t *result)
{
    uint64_t mask, all = UINT64_MAX;
    struct stopped_registers home, after;
    if (!stopped_registers_read(tid, &home) ||
        ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) != 0)
        return false;
    stopped_apply_restart(&home);

    struct detour detour;
    struct call call = {.number = number};
    memcpy(call.arguments, arguments, sizeof call.arguments);
    detour_open(&detour, &home);
    struct call unblock = {call_number(home.machine, "rt_sigprocmask"),
                           {SIG_SETMASK, detour_put(&detour, &mask, sizeof mask), 0, sizeof mask}};
    detour_add(&detour, &call, DETOUR_ALWAYS, 0);
    detour_add(&detour, &unblock, 0, 0);
    if (!detour_begin(&detour, tid))
        return false;

    bool should_stop = false;
    ptrace(PTRACE_SETSIGMASK, tid, sizeof all, &all);
    bool has_entered = run_to_call_stop(tid, &should_stop);
    bool was_made =
        has_entered && run_to_call_stop(tid, &should_stop) && stopped_registers_read(tid, &after);
    ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
    stopped_registers_write(tid, &home);
    if (should_stop)
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    if (was_made)
        *result = stopped_result(&after);
    return was_made;
}
