/* Runs a command and stops its busy thread a thousand times a second, as any sampler must that has
 * only ptrace, or that reads frames from the heap. It copies the registers and a page of the stack,
 * and does nothing with them.
 *
 * Usage: bare_stops COMMAND...
 * The busy thread is the command's first, or that of its first child if it has one. */
#define _GNU_SOURCE
#include <elf.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    START_US = 20000,
    PERIOD_NS = 1000000,
};

static pid_t first_child(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, pid);
    FILE *children = fopen(path, "r");
    char text[16] = "";
    if (children) {
        fgets(text, sizeof text, children);
        fclose(children);
    }
    return *text ? (pid_t)strtol(text, NULL, 10) : pid;
}

static void copy_stack(pid_t pid)
{
    struct user_regs_struct registers;
    ptrace(PTRACE_GETREGSET, pid, (long)NT_PRSTATUS, &(struct iovec){&registers, sizeof registers});
#ifdef __aarch64__
    void *sp = (void *)registers.sp;
#else
    void *sp = (void *)registers.rsp;
#endif
    char page[4096];
    process_vm_readv(pid, &(struct iovec){page, sizeof page}, 1, &(struct iovec){sp, sizeof page},
                     1, 0);
}

int main(int argc, char **argv)
{
    pid_t command = argc > 1 ? fork() : -1;
    if (command <= 0) {
        if (!command)
            execvp(argv[1], argv + 1);
        return 2;
    }
    usleep(START_US);
    prctl(PR_SET_TIMERSLACK, 1L);
    pid_t busy = first_child(command);
    if (ptrace(PTRACE_SEIZE, busy, NULL, NULL)) {
        perror("ptrace");
        return 1;
    }
    int status = 1;
    struct timespec now;
    while (!ptrace(PTRACE_INTERRUPT, busy, NULL, NULL)) {
        /* Waking from a sleep would lengthen the stop, but the thread may need this core. */
        while (!waitpid(busy, &status, WNOHANG))
            sched_yield();
        if (!WIFSTOPPED(status))
            break;
        copy_stack(busy);
        ptrace(PTRACE_CONT, busy, NULL, status >> 16 ? 0L : (long)WSTOPSIG(status));
        clock_gettime(CLOCK_MONOTONIC, &now);
        nanosleep(&(struct timespec){0, PERIOD_NS - now.tv_nsec % PERIOD_NS}, NULL);
    }
    while (wait(&status) > 0)
        continue;
    return status != 0;
}
