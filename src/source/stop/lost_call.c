#include "source/stop/lost_call.h"

#include "base/file.h"
#include "source/stop/interruptible.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#define SVC_0 UINT32_C(0xd4000001)

bool lost_call_precedes(uint32_t tid, const struct stopped_registers *registers)
{
    struct registers numbered = stopped_registers_numbered(registers);
    uint32_t instruction;
    return tracee_read((struct tracee){tid, registers->machine},
                       registers_pc(&numbered) - sizeof instruction, &instruction,
                       sizeof instruction) &&
           instruction == SVC_0;
}

static bool set_call_number(uint32_t tid, int number)
{
    struct iovec value = {&number, sizeof number};
    return ptrace(PTRACE_SETREGSET, tid, (long)NT_ARM_SYSTEM_CALL, &value) == 0;
}

bool lost_call_recover(uint32_t tid, const struct stopped_registers *registers, struct call *call)
{
    struct interrupted_call interrupted =
        interrupted_call_of((struct tracee){tid, registers->machine}, call);
    int64_t result = stopped_result(registers);
    if (!(interrupted_call_failed(&interrupted, result) ||
          (result >= 0 && interrupted.kind->progress)) ||
        !lost_call_precedes(tid, registers) || !set_call_number(tid, (int)call->number))
        return false;
    /* With a number in place again, this file shows the arguments as they were at the entry. */
    AUTO_FREE char *text = file_read_text("/proc/%u/syscall", tid);
    set_call_number(tid, -1);
    char *rest;
    if (!text || strtol(text, &rest, 10) != call->number)
        return false;
    call->arguments[0] = strtoull(rest, NULL, 16);
    return true;
}
