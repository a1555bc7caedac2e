/* Computes in a signal handler, on its own stack and on another, and sleeps below frames whose walk
 * needs the frame pointer, which /proc does not show. */
#include "workloads/truth.h"

#include <signal.h>
#include <unistd.h>

#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

REAL void handler(int number)
{
    BURN_CPU(50 * MS);
}

REAL void interrupted(int flags)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    kill(getpid(), SIGUSR1);
}

REAL void on_same_stack(void)
{
    interrupted(0);
}

REAL void on_other_stack(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    interrupted(SA_ONSTACK);
}

REAL void nap(void)
{
    usleep(200000);
}

REAL void fixed_frame(void)
{
    char bytes[300];
    USE(bytes);
    nap();
}

REAL void varying_frame(int size)
{
    char bytes[size];
    USE(bytes);
    usleep(200000);
    USE(bytes);
}

int main(int argc, char **argv)
{
    fixed_frame();
    varying_frame(200 * argc);
    on_same_stack();
    on_other_stack();
    return 0;
}
