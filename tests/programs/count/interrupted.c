/* A signal handler that takes time interrupts every instruction of a call and a tail call. */
#define _GNU_SOURCE
#include "workloads/truth.h"

#include <signal.h>
#include <ucontext.h>

enum {
    TRAP_FLAG = 0x100
};

static volatile sig_atomic_t is_stepping, sink;

REAL void on_step(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = is_stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    BURN_CPU(3 * MS);
}

REAL void inner(void)
{
    sink = 1;
}

__attribute__((noinline)) void jumps(void)
{
    inner();
}

REAL void outer(void)
{
    jumps();
    sink = 2;
}

int main(void)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    is_stepping = 1;
    raise(SIGTRAP);
    outer();
    is_stepping = 0;
    return 0;
}
