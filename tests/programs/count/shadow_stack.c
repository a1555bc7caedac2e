/* Steps through functions that begin with a call, and keeps a shadow stack as the processor would:
 * each return must go to where its own call came from. Truth: calls by "caller>callee". */
#define _GNU_SOURCE
#include "workloads/truth.h"

#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

enum {
    TRAP_FLAG = 0x100
};

/* They lie apart, with no room for a jump nearby: system calls are never moved. */
#define FUNCTION(name, code)                                                                       \
    void name(void (*)(void));                                                                     \
    __asm__(".pushsection .text\n.type " #name ", @function\n.rept 80\n syscall\n .endr\n" #name   \
            ": .cfi_startproc\n" code "\n ret\n.rept 80\n syscall\n .endr\n.cfi_endproc\n"         \
            ".size " #name ", . - " #name "\n.popsection")

FUNCTION(calls_first, "call leaf");
FUNCTION(pushes_first, "push %rax; call leaf; pop %rax");
FUNCTION(aligns_first, "sub $8, %rsp; call leaf; add $8, %rsp");
FUNCTION(calls_pointer, "sub $8, %rsp; call *%rdi; add $8, %rsp");
FUNCTION(jumps_on, "jmp.d32 pushes_first");

static volatile sig_atomic_t is_stepping, mismatches, returns;

REAL void leaf(void)
{
    __asm__ volatile("nopl 1(%rax, %rax)");
}

static const uint8_t *opcode_at(const uint8_t *code)
{
    while (*code == 0x2e || *code == 0x3e || (*code & 0xf0) == 0x40)
        code++;
    return code;
}

static void on_step(int signal, siginfo_t *info, void *context)
{
    static uint64_t shadow[16];
    static int depth, has_called;
    (void)signal;
    (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uint64_t top = *(const uint64_t *)registers[REG_RSP];
    const uint8_t *opcode = opcode_at((const uint8_t *)registers[REG_RIP]);
    if (has_called)
        shadow[depth++] = top;
    has_called = opcode[0] == 0xe8 || (opcode[0] == 0xff && (opcode[1] & 0x38) == 0x10);
    if (opcode[0] == 0xc3 && depth) {
        mismatches += shadow[--depth] != top;
        returns++;
    }
    registers[REG_EFL] = (registers[REG_EFL] & ~TRAP_FLAG) | (is_stepping ? TRAP_FLAG : 0);
}

int main(void)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    is_stepping = 1;
    raise(SIGTRAP);
    calls_first(leaf);
    pushes_first(leaf);
    aligns_first(leaf);
    calls_pointer(leaf);
    jumps_on(leaf);
    is_stepping = 0;
    printf("%d of %d returns mismatched\n", mismatches, returns);
    truth("main>calls_first", 1);
    truth("main>pushes_first", 1);
    truth("main>aligns_first", 1);
    truth("main>calls_pointer", 1);
    truth("jumps_on>pushes_first", 1);
    truth("pushes_first>leaf", 2);
    truth("calls_pointer>leaf", 1);
    return 0;
}
