#include "record/count/remote.h"

#include "base/clock.h"
#include "code/patch/tally_block.h"
#include "code/patch/trampolines.h"
#include "source/procfs.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
};

/* Positions among the words of x86-64's struct user_regs_struct. */
enum {
    R10 = 7,
    R9,
    R8,
    RAX,
    RCX,
    RDX,
    RSI,
    RDI,
    ORIG_RAX,
    RIP,
    CS,
    GS_BASE = 22
};

enum {
    LONG_MODE_SEGMENT = 0x33,
    CALL_CLONE = 56,
    CALL_VFORK = 58,
    CALL_CLONE3 = 435,
};

static const uint8_t system_call[] = {0x0f, 0x05};

static bool transfer(enum __ptrace_request request, uint32_t tid,
                     struct remote_registers *registers)
{
    struct iovec all = {registers, sizeof *registers};
    return ptrace(request, tid, NT_PRSTATUS, &all) == 0 && all.iov_len == sizeof *registers &&
           registers->words[CS] == LONG_MODE_SEGMENT;
}

/* A leader that was killed is not reported until the tracer has seen to its other threads, so the
 * wait must not block. The tracer looks at every thread afterwards, and misses no SIGCHLD. */
static siginfo_t wait_for_news(uint32_t tid)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    const struct timespec patience = clock_timespec(20 * MILLISECOND);
    siginfo_t info = {0};
    while (waitid(P_PID, tid, &info, WEXITED | WSTOPPED | WNOWAIT | WNOHANG | __WALL) == 0 &&
           !info.si_pid) {
        if (sigtimedwait(&child, NULL, &patience) >= 0)
            continue;
        AUTO_FREE char *state = procfs_status_text(tid, "State");
        if (!state || *state == 'Z')
            break;
    }
    return info;
}

/* The status of the next stop. The thread's end is left for the tracer to find, and gives -1. */
static int next_stop(struct remote *remote)
{
    siginfo_t info = wait_for_news(remote->tid);
    int event = info.si_status >> 8, status;
    remote->has_ended = info.si_code != CLD_TRAPPED || (event && event != PTRACE_EVENT_STOP) ||
                        waitpid((pid_t)remote->tid, &status, __WALL | WNOHANG) <= 0 ||
                        !WIFSTOPPED(status);
    remote->was_told_to_stop |= info.si_status == SIGSTOP;
    return remote->has_ended ? -1 : info.si_status;
}

static bool run_to_call(struct remote *remote)
{
    while (!remote->has_ended && ptrace(PTRACE_SYSCALL, remote->tid, NULL, NULL) == 0) {
        int status = next_stop(remote);
        if (status == SYSTEM_CALL_STOP)
            return true;
        /* No mask holds a fault back, and it would come again for ever. */
        if (status >> 8 == 0 && status != SIGSTOP)
            return false;
    }
    return false;
}

static void begin(struct remote *remote)
{
    uint64_t all = UINT64_MAX;
    if (remote->has_begun)
        return;
    remote->has_begun = true;
    ptrace(PTRACE_GETSIGMASK, remote->tid, sizeof all, &remote->signal_mask);
    ptrace(PTRACE_SETSIGMASK, remote->tid, sizeof all, &all);
}

bool remote_open(struct remote *remote, uint32_t tid, bool in_exec)
{
    AUTO_FREE char *path = xformat("/proc/%u/mem", tid);
    *remote = (struct remote){
        .tid = tid, .memory = open(path, O_RDWR | O_CLOEXEC), .is_in_exec = in_exec};
    if (!transfer(PTRACE_GETREGSET, tid, &remote->registers))
        return false;
    remote->call_at = remote->registers.words[RIP] - sizeof system_call;
    if (!in_exec)
        return true;
    /* The exec sets registers until it returns. */
    begin(remote);
    if (!run_to_call(remote) || !transfer(PTRACE_GETREGSET, tid, &remote->registers))
        return false;
    remote->call_at = remote->registers.words[RIP];
    uint8_t first;
    return remote_read(remote, remote->call_at, &first, sizeof first);
}

void remote_close(struct remote *remote)
{
    if (remote->has_begun && !remote->has_ended) {
        transfer(PTRACE_SETREGSET, remote->tid, &remote->registers);
        /* Only from this kind of stop can the tracer leave it in a stop of its whole process. */
        ptrace(PTRACE_INTERRUPT, remote->tid, NULL, NULL);
        while (ptrace(PTRACE_CONT, remote->tid, NULL, NULL) == 0 && next_stop(remote) == SIGSTOP)
            continue;
        ptrace(PTRACE_SETSIGMASK, remote->tid, sizeof remote->signal_mask, &remote->signal_mask);
    }
    if (remote->was_told_to_stop)
        syscall(SYS_tkill, remote->tid, SIGSTOP);
    auto_close(&remote->memory);
}

static int64_t run_call(struct remote *remote, long number, const uint64_t arguments[6])
{
    static const unsigned places[] = {RDI, RSI, RDX, R10, R8, R9};
    struct remote_registers registers = remote->registers;
    for (size_t i = 0; i < LENGTH(places); i++)
        registers.words[places[i]] = arguments[i];
    registers.words[RAX] = (uint64_t)number;
    registers.words[ORIG_RAX] = UINT64_MAX;
    registers.words[RIP] = remote->call_at;
    begin(remote);
    bool has_entered = transfer(PTRACE_SETREGSET, remote->tid, &registers) && run_to_call(remote);
    return has_entered && run_to_call(remote) && transfer(PTRACE_GETREGSET, remote->tid, &registers)
               ? (int64_t)registers.words[RAX]
               : -ESRCH;
}

int64_t remote_call(struct remote *remote, long number, const uint64_t arguments[6])
{
    uint8_t found[sizeof system_call];
    if (!remote_read(remote, remote->call_at, found, sizeof found) ||
        !memcmp(found, system_call, sizeof found))
        return run_call(remote, number, arguments);
    /* Nothing else runs in a new program yet, so its first instruction can be borrowed. */
    if (!remote->is_in_exec ||
        !remote_write(remote, remote->call_at, system_call, sizeof system_call))
        return -ENOSYS;
    int64_t result = run_call(remote, number, arguments);
    remote_write(remote, remote->call_at, found, sizeof found);
    return result;
}

bool remote_read(const struct remote *remote, uint64_t address, void *bytes, size_t size)
{
    return pread(remote->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool remote_write(const struct remote *remote, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(remote->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool remote_is_dying(const struct remote *remote)
{
    siginfo_t info;
    return remote->has_ended || ptrace(PTRACE_GETSIGINFO, remote->tid, NULL, &info) != 0 ||
           info.si_code >> 8 == PTRACE_EVENT_EXIT;
}

uint64_t remote_gs(const struct remote *remote)
{
    return remote->registers.words[GS_BASE];
}

bool remote_set_gs(struct remote *remote, uint64_t base)
{
    remote->registers.words[GS_BASE] = base;
    return transfer(PTRACE_SETREGSET, remote->tid, &remote->registers);
}

uint64_t remote_clone_flags(const struct remote *remote)
{
    uint64_t call = remote->registers.words[ORIG_RAX], flags = remote->registers.words[RDI];
    if (call == CALL_CLONE3 && !remote_read(remote, flags, &flags, sizeof flags))
        return CLONE_VM;
    return call == CALL_VFORK                          ? CLONE_VM | CLONE_VFORK
           : call == CALL_CLONE || call == CALL_CLONE3 ? flags
                                                       : 0;
}

bool remote_is_summoning(uint32_t tid, int signal)
{
    struct remote_registers registers;
    siginfo_t info;
    return signal == SUMMONS && transfer(PTRACE_GETREGSET, tid, &registers) &&
           registers.words[R8] == TALLY_MAGIC && ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 &&
           info.si_code == SI_TKILL;
}
