#include "collect/calls/inject/remote.h"

#include "base/memory.h"
#include "collect/calls/patch/count_block.h"
#include "source/stop/detour.h"
#include "source/stop/remote_call.h"
#include "source/stop/routine.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Positions among the words of x86-64's struct user_regs_struct. */
enum {
    RAX = 10,
    RCX,
    RDI = 14,
    ORIG_RAX,
    RIP,
    RSP = 19,
    GS_BASE = 22
};

enum {
    NUMBER_OF_CLONE = 56,
    NUMBER_OF_VFORK = 58,
    NUMBER_OF_CLONE3 = 435,
};

#define FILE_NAME "dwell-count"

bool remote_open(struct remote *remote, uint32_t tid)
{
    AUTO_FREE char *path = xformat("/proc/%u/mem", tid);
    siginfo_t stop;
    *remote = (struct remote){tid, .memory = open(path, O_RDWR | O_CLOEXEC)};
    if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &stop) != 0)
        return false;
    remote->is_in_group_stop = stop.si_signo != SIGTRAP;
    return stopped_registers_read(tid, &remote->registers) &&
           remote->registers.machine == MACHINE_X86_64;
}

bool remote_open_in_exec(struct remote *remote, uint32_t tid)
{
    uint8_t first;
    /* The exec sets registers until it returns. */
    return remote_open(remote, tid) &&
           remote_read(remote, remote->registers.wide[RIP], &first, sizeof first) &&
           remote_finish_call(tid) && stopped_registers_read(tid, &remote->registers);
}

void remote_close(struct remote *remote)
{
    auto_close(&remote->memory);
}

int64_t remote_system_call(const struct remote *remote, long number,
                           const uint64_t arguments[CALL_ARGUMENTS])
{
    int64_t result;
    /* The tracer could not leave it in the stop of its process afterwards. */
    return !remote->is_in_group_stop && remote_call(remote->tid, number, arguments, &result)
               ? result
               : -ESRCH;
}

struct new_file {
    const struct remote *remote;
    uint64_t size;
    int64_t address;
    int own;
};

static void map_file(void *context, int descriptor)
{
    struct new_file *file = context;
    AUTO_FREE char *path = xformat("/proc/%u/fd/%d", file->remote->tid, descriptor);
    file->address = remote_system_call(
        file->remote, SYS_mmap,
        (uint64_t[6]){0, file->size, PROT_READ | PROT_WRITE, MAP_SHARED, (uint64_t)descriptor});
    if (file->address > 0)
        file->own = open(path, O_RDWR | O_CLOEXEC);
}

int remote_map_new_file(const struct remote *remote, uint64_t size, uint64_t *address)
{
    struct new_file file = {remote, size, .own = -1};
    /* The red zone is unused yet, and remote calls leave it alone. */
    uint64_t name = remote->registers.wide[RSP] - ROUTINE_RED_ZONE;
    if (tracee_write((struct tracee){remote->tid, MACHINE_X86_64}, name, FILE_NAME,
                     sizeof FILE_NAME))
        remote_open_briefly(remote->tid, &(struct call){SYS_memfd_create, {name}}, map_file, &file);
    *address = (uint64_t)file.address;
    return file.own;
}

bool remote_read(const struct remote *remote, uint64_t address, void *bytes, size_t size)
{
    return pread(remote->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool remote_write(const struct remote *remote, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(remote->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool remote_write_or_undo(const struct remote *remote, uint64_t address, const void *bytes,
                          size_t size, const struct call *undo, uint64_t room)
{
    struct detour detour;
    detour_open(&detour, &remote->registers);
    detour.room = room;
    detour_add(&detour, undo, 0, 0);
    bool was_written =
        detour_begin(&detour, remote->tid) && remote_write(remote, address, bytes, size);
    return stopped_registers_write(remote->tid, &remote->registers) && was_written;
}

bool remote_is_dying(const struct remote *remote)
{
    siginfo_t stop;
    return ptrace(PTRACE_GETSIGINFO, remote->tid, NULL, &stop) != 0 ||
           stop.si_code >> 8 == PTRACE_EVENT_EXIT;
}

/* RCX alone does not tell, since a system call leaves its own end there. */
bool remote_is_spinning(const struct remote *remote, uint64_t control)
{
    const uint64_t *words = remote->registers.wide;
    return words[RIP] - words[RCX] < COUNT_SPIN_SIZE && words[RAX] == control;
}

uint64_t remote_gs(const struct remote *remote)
{
    return remote->registers.wide[GS_BASE];
}

bool remote_set_gs(struct remote *remote, uint64_t base)
{
    remote->registers.wide[GS_BASE] = base;
    return ptrace(PTRACE_POKEUSER, remote->tid, GS_BASE * sizeof base, base) == 0;
}

bool remote_clone_shares_memory(const struct remote *remote)
{
    uint64_t call = remote->registers.wide[ORIG_RAX], flags = remote->registers.wide[RDI];
    bool has_flags = call == NUMBER_OF_CLONE ||
                     (call == NUMBER_OF_CLONE3 && remote_read(remote, flags, &flags, sizeof flags));
    return call == NUMBER_OF_VFORK || (has_flags && (flags & CLONE_VM));
}
