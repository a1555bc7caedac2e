/* Preloaded into dwell, this makes it believe that the program may use MANY_CPUS CPUs. The program
 * is bound to CPU 0, and the events of all others are opened on CPU 1. So each new thread gets as
 * many copies as on a large machine, and only one CPU's events run. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static long cpus;
static long (*real_syscall)(long, ...);

__attribute__((constructor)) static void start(void)
{
    const char *count = getenv("MANY_CPUS");
    cpus = count ? strtol(count, NULL, 10) : 64;
    real_syscall = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    unsetenv("LD_PRELOAD");
}

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
    CPU_ZERO_S(size, set);
    if (!pid) /* dwell's own threads have only the real ones */
        return real_syscall(SYS_sched_getaffinity, 0, size, set) < 0 ? -1 : 0;
    for (long cpu = 0; cpu < cpus; cpu++)
        CPU_SET_S(cpu, size, set);
    return real_syscall(SYS_sched_getscheduler, pid) < 0 ? -1 : 0;
}

/* Another file may stand in for the CPUs after the first. */
#ifndef OPEN_ELSEWHERE
#define OPEN_ELSEWHERE(word)                                                                       \
    real_syscall(SYS_perf_event_open, word[0], word[1], 1, word[3], word[4])
#endif

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
    va_list list;
    va_start(list, number);
    long word[6];
    for (int i = 0; i < 6; i++)
        word[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_perf_event_open && (pid_t)word[1] > 0) {
        cpu_set_t first;
        CPU_ZERO(&first);
        CPU_SET(0, &first);
        sched_setaffinity((pid_t)word[1], sizeof first, &first);
    }
    if (number == SYS_perf_event_open && (int)word[2] > 0)
        return OPEN_ELSEWHERE(word);
    return real_syscall(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}
