#include "source/stop/peek.h"

#include "source/stop/stopped_registers.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    STOPPED_STATUS = 0x7f /* the low byte of what wait() gives for any stop */
};

struct peeked tracee_peek(pid_t tid)
{
    siginfo_t info = {0}, stop = {0};
    if (waitid(tid < 0 ? P_ALL : P_PID, (id_t)tid, &info,
               WEXITED | WNOWAIT | WNOHANG | __WALL | __WNOTHREAD) != 0)
        return (struct peeked){.is_gone = true};
    if (info.si_code != CLD_KILLED || info.si_status != STOPPED_STATUS)
        return (struct peeked){info.si_pid, .is_stop = info.si_code == CLD_TRAPPED, info.si_status};
    /* gVisor reports each stop as a death by that number. */
    if (ptrace(PTRACE_GETSIGINFO, info.si_pid, NULL, &stop) != 0)
        return (struct peeked){0};
    bool is_trap = stop.si_code > 0xff || stop.si_code == SYSTEM_CALL_STOP;
    return (struct peeked){info.si_pid, .is_stop = true, is_trap ? stop.si_code : stop.si_signo};
}

void tracee_reap_stop(pid_t tid)
{
    waitid(P_PID, (id_t)tid, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL | __WNOTHREAD);
}
