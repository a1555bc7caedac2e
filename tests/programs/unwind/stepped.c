/* Every kind of frame, for a tracer that steps through it. It stops itself where stepping is to
 * begin, and again where it is to end. */
#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define REAL __attribute__((noinline))
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static volatile int sink;

REAL int leaf(int n)
{
    return n * 3 + sink;
}
REAL int tail_call(int n)
{
    return leaf(n + 1);
}
REAL int recursive(int n)
{
    return n < 2 ? leaf(n) : recursive(n - 1) * recursive(n - 2) + 1;
}

REAL int large_frame(int n)
{
    char pad[20000];
    USE(pad);
    return leaf(n) + 1;
}

REAL int growing_frame(int n)
{
    char *pad = alloca(n * 16);
    USE(pad);
    return leaf(n) + 1;
}

REAL int realigned_frame(int n)
{
    _Alignas(64) char fixed[64];
    char varying[n];
    USE(fixed);
    USE(varying);
    return leaf(n) + 1;
}

REAL __attribute__((cold)) int rare(int n)
{
    return n + sink;
}

REAL int with_cold_part(int n)
{
    int total = leaf(n);
    if (n == 7)
        total += rare(n) * rare(total);
    return total + leaf(total);
}

REAL int with_switch(int n)
{
    switch (n) {
    case 0:
        return leaf(1) + 1;
    case 1:
        return tail_call(2) + 2;
    case 2:
        return large_frame(3) + 3;
    case 3:
        return leaf(4) * 5;
    case 4:
        return leaf(5) - n;
    case 5:
        return 9;
    default:
        return 0;
    }
}

static REAL int compare(const void *a, const void *b)
{
    return *(const int *)a - leaf(*(const int *)b);
}

REAL void through_libraries(void)
{
    int numbers[] = {3, 1, 2, 5};
    char text[64];
    struct timespec now;
    qsort(numbers, 4, sizeof *numbers, compare);
    snprintf(text, sizeof text, "%d %s", numbers[0], "x");
    /* This clock passes through the vdso without the retry loop that stepping would never leave. */
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    nanosleep(&(struct timespec){0, 1}, NULL);
}

static void plain_handler(int number)
{
    sink = leaf(number) & 1;
}
static void informed_handler(int number, siginfo_t *info, void *context)
{
    sink = leaf(number) & 1;
}

REAL void with_signals(void)
{
    static char other_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = plain_handler}, NULL);
    sigaction(
        SIGUSR2,
        &(struct sigaction){.sa_sigaction = informed_handler, .sa_flags = SA_SIGINFO | SA_ONSTACK},
        NULL);
    kill(getpid(), SIGUSR1);
    kill(getpid(), SIGUSR2);
    USE(other_stack);
}

REAL int everything(int one)
{
    int total = recursive(4 * one) + growing_frame(3 * one) + realigned_frame(40 * one);
    for (int i = 0; i < 8 * one; i++)
        total += with_switch(i) + with_cold_part(i);
    through_libraries();
    with_signals();
    return total;
}

int main(int argc, char **argv)
{
    syscall(SYS_kill, getpid(), SIGSTOP);
    sink = everything(argc);
    syscall(SYS_kill, getpid(), SIGSTOP);
    return 0;
}
