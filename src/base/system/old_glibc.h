/* What dwell uses of glibc 2.34, for the releases from 2.28 on. On those the build includes it
 * before each file. */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These have the same numbers on every architecture. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif

static inline void closefrom(int first)
{
    if (syscall(SYS_close_range, first, ~0U, 0) != 0)
        for (long descriptor = first, end = sysconf(_SC_OPEN_MAX); descriptor < end; descriptor++)
            close((int)descriptor);
}

#if !__GLIBC_PREREQ(2, 31)
#define PTRACE_GET_SYSCALL_INFO 0x420e
#define PTRACE_SYSCALL_INFO_SECCOMP 3
struct __ptrace_syscall_info {
    uint8_t op;
    uint32_t arch;
    uint64_t instruction_pointer, stack_pointer;
    struct {
        uint64_t nr, args[6];
        uint32_t ret_data;
    } seccomp;
};
#endif

#if !__GLIBC_PREREQ(2, 30)
static inline pid_t gettid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

static inline int tgkill(pid_t pid, pid_t tid, int signal)
{
    return (int)syscall(SYS_tgkill, pid, tid, signal);
}

/* For a condition with the default clock. */
static inline int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                         clockid_t clock, const struct timespec *deadline)
{
    const long long second = 1000000000;
    struct timespec now, today;
    clock_gettime(clock, &now);
    clock_gettime(CLOCK_REALTIME, &today);
    long long ns = deadline->tv_nsec - now.tv_nsec + today.tv_nsec + second;
    today.tv_sec += deadline->tv_sec - now.tv_sec + ns / second - 1;
    today.tv_nsec = ns % second;
    return pthread_cond_timedwait(condition, mutex, &today);
}
#endif
