#include "tracee.h"

#include "base/clock.h"
#include "process/live_files.h"
#include "source/stop/stopped_registers.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* In the standard layout of XSAVE. */
    LOW_HALVES = 160,
    HIGH_HALVES = 576,
    HALF = 16,
};

/* The signal that stopped it, or 0 when it has ended. */
static int wait_for_stop(pid_t pid)
{
    int status;
    return waitpid(pid, &status, 0) == pid && WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
}

pid_t tracee_start(char **command)
{
    pid_t pid = fork();
    if (!pid) {
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execvp(command[0], command);
        _exit(127);
    }
    wait_for_stop(pid);
    ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_EXITKILL);
    return pid;
}

bool tracee_run(pid_t pid, uint64_t nanoseconds)
{
    if (ptrace(PTRACE_CONT, pid, 0, 0))
        return false;
    struct timespec pause = clock_timespec(nanoseconds);
    nanosleep(&pause, NULL);
    tgkill(pid, pid, SIGSTOP);
    int signal;
    while ((signal = wait_for_stop(pid)) && signal != SIGSTOP)
        ptrace(PTRACE_CONT, pid, 0, signal == SIGTRAP ? 0 : signal);
    return signal;
}

struct registers tracee_registers(pid_t pid)
{
    struct stopped_registers stopped;
    return stopped_registers_read((uint32_t)pid, &stopped) ? stopped_registers_numbered(&stopped)
                                                           : (struct registers){0};
}

static void read_vectors(pid_t pid, struct moment *moment)
{
    uint8_t area[HIGH_HALVES + CHECKED_VECTORS * HALF] = {0};
    ptrace(PTRACE_GETREGSET, pid, NT_X86_XSTATE, &(struct iovec){area, sizeof area});
    for (size_t i = 0; i < CHECKED_VECTORS; i++) {
        memcpy(moment->vectors[i], area + LOW_HALVES + i * HALF, HALF);
        memcpy(moment->vectors[i] + HALF, area + HIGH_HALVES + i * HALF, HALF);
    }
}

static uint64_t address_of(pid_t pid, const ZydisDisassembledInstruction *instruction)
{
    struct user_regs_struct all;
    ptrace(PTRACE_GETREGS, pid, 0, &all);
    const uint64_t values[] = {all.rax, all.rcx, all.rdx, all.rbx, all.rsp, all.rbp,
                               all.rsi, all.rdi, all.r8,  all.r9,  all.r10, all.r11,
                               all.r12, all.r13, all.r14, all.r15};
    ZydisRegisterContext context = {0};
    for (size_t i = 0; i < LENGTH(values); i++)
        context.values[ZYDIS_REGISTER_RAX + i] = context.values[ZYDIS_REGISTER_EAX + i] = values[i];
    for (size_t i = 0; i < instruction->info.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        ZyanU64 address;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
            ZYAN_SUCCESS(ZydisCalcAbsoluteAddressEx(&instruction->info, operand, all.rip, &context,
                                                    &address)))
            return address + (operand->mem.segment == ZYDIS_REGISTER_FS ? all.fs_base : 0);
    }
    return 0;
}

void tracee_step(pid_t pid, size_t count, struct moments *moments)
{
    moments->count = 0;
    while (count--) {
        struct moment moment = {.registers = tracee_registers(pid)};
        uint64_t pc = registers_pc(&moment.registers);
        uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
        size_t size = process_read((uint32_t)pid, pc, bytes, sizeof bytes);
        ZydisDisassembledInstruction instruction;
        if (!ZYAN_SUCCESS(
                ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, pc, bytes, size, &instruction)))
            return;
        read_vectors(pid, &moment);
        moment.address = address_of(pid, &instruction);
        if (!moments->count || registers_pc(&vector_last(moments)->registers) != pc)
            vector_push(moments, moment);
        if (instruction.info.mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
            ptrace(PTRACE_SINGLESTEP, pid, 0, 0) || wait_for_stop(pid) != SIGTRAP)
            return;
    }
}

void tracee_end(pid_t pid)
{
    if (!ptrace(PTRACE_KILL, pid, 0, 0) && !kill(pid, SIGKILL))
        waitpid(pid, NULL, 0);
}
