#include "source/stop/calls/lost_call.h"

#include "source/stop/calls/interruptible.h"

#include <signal.h>
#include <sys/ptrace.h>

#define SVC_0 UINT32_C(0xd4000001)

static bool is_call_at(uint32_t tid, const struct stopped_registers *registers, int offset)
{
    struct registers numbered = stopped_registers_numbered(registers);
    uint32_t instruction;
    return tracee_read((struct tracee){tid, registers->machine}, registers_pc(&numbered) + offset,
                       &instruction, sizeof instruction) &&
           instruction == SVC_0;
}

bool lost_call_precedes(uint32_t tid, const struct stopped_registers *registers)
{
    return is_call_at(tid, registers, -(int)sizeof SVC_0);
}

bool lost_call_is_next(uint32_t tid, const struct stopped_registers *registers)
{
    return is_call_at(tid, registers, 0);
}

bool lost_call_may_be_cut(uint32_t tid, const struct stopped_registers *registers,
                          const struct call *call)
{
    struct interrupted_call interrupted =
        interrupted_call_of((struct tracee){tid, registers->machine}, call);
    int64_t result = stopped_result(registers);
    return (interrupted_call_failed(&interrupted, result) ||
            (result >= 0 && interrupted.kind->progress)) &&
           lost_call_precedes(tid, registers);
}

/* The kernel tells the arguments of the entry only at some stops, and goes by the stop's siginfo.
 * Setting the call's number so that /proc shows them would make newer kernels overwrite the first.
 */
bool lost_call_recover(uint32_t tid, struct call *call)
{
    siginfo_t real;
    struct __ptrace_syscall_info entry = {0};
    if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &real))
        return false;
    siginfo_t seccomp = {.si_signo = real.si_signo, .si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8};
    ptrace(PTRACE_SETSIGINFO, tid, NULL, &seccomp);
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof entry, &entry);
    ptrace(PTRACE_SETSIGINFO, tid, NULL, &real);
    call->arguments[0] = entry.seccomp.args[0];
    return entry.op == PTRACE_SYSCALL_INFO_SECCOMP;
}
