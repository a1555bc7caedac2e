/* Preloaded into dwell, this kills it at step DIES_AT of its work on the program. A step is a
 * ptrace request that changes or resumes a thread, or a page's edge inside a write. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE = 4096
};

static long steps_left;

__attribute__((constructor)) static void begin(void)
{
    const char *step = getenv("DIES_AT");
    steps_left = step ? strtol(step, NULL, 10) : 0;
    unsetenv("LD_PRELOAD");
}

static void step(void)
{
    if (--steps_left == 0 && write(STDERR_FILENO, "killed\n", 7) > 0)
        kill(getpid(), SIGKILL);
}

long ptrace(enum __ptrace_request request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    pid_t tid = va_arg(arguments, pid_t);
    void *address = va_arg(arguments, void *), *data = va_arg(arguments, void *);
    va_end(arguments);
    if (request == PTRACE_SETREGSET || request == PTRACE_SETSIGMASK || request == PTRACE_POKEUSER ||
        request == PTRACE_SYSCALL || request == PTRACE_CONT)
        step();
    long (*real)(enum __ptrace_request, ...);
    *(void **)&real = dlsym(RTLD_NEXT, "ptrace");
    return real(request, tid, address, data);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    for (size_t part = PAGE - (size_t)offset % PAGE; part < n; part += PAGE)
        if (syscall(SYS_pwrite64, fd, buf, part, offset) > 0)
            step();
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}
