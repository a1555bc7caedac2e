#include "arch/syscalls.h"

#include "base/memory.h"

#include <string.h>

enum {
    NONE = -1
};

static const struct {
    struct call_kind kind;
    short numbers[3]; /* on x86-64, i386 and AArch64 */
} calls[] = {
    {{"read", CALL_READ}, {0, 3, 63}},
    {{"write", CALL_WRITE}, {1, 4, 64}},
    {{"writev", CALL_WRITE_VECTOR}, {20, 146, 66}},
    {{"sendto", CALL_SEND}, {44, 369, 206}},
    {{"sendmsg", CALL_SEND_MESSAGE}, {46, 370, 211}},
    {{"recvfrom", CALL_RECEIVE}, {45, 371, 207}},
    {{"connect", CALL_CONNECT}, {42, 362, 203}},
    {{"readv", CALL_DESCRIPTOR}, {19, 145, 65}},
    {{"pread64", CALL_DESCRIPTOR}, {17, 180, 67}},
    {{"pwrite64", CALL_DESCRIPTOR}, {18, 181, 68}},
    {{"preadv", CALL_DESCRIPTOR}, {295, 333, 69}},
    {{"pwritev", CALL_DESCRIPTOR}, {296, 334, 70}},
    {{"preadv2", CALL_DESCRIPTOR}, {327, 378, 286}},
    {{"pwritev2", CALL_DESCRIPTOR}, {328, 379, 287}},
    {{"recvmsg", CALL_DESCRIPTOR}, {47, 372, 212}},
    {{"recvmmsg", CALL_DESCRIPTOR}, {299, 337, 243}},
    {{"recvmmsg_time64", CALL_DESCRIPTOR}, {NONE, 417, NONE}},
    {{"sendmmsg", CALL_DESCRIPTOR}, {307, 345, 269}},
    {{"accept", CALL_DESCRIPTOR}, {43, NONE, 202}},
    {{"accept4", CALL_DESCRIPTOR}, {288, 364, 242}},
    {{"sendfile", CALL_DESCRIPTOR}, {40, 187, 71}},
    {{"sendfile64", CALL_DESCRIPTOR}, {NONE, 239, NONE}},
    {{"splice", CALL_DESCRIPTOR}, {275, 313, 76}},
    {{"tee", CALL_DESCRIPTOR}, {276, 315, 77}},
    {{"vmsplice", CALL_DESCRIPTOR}, {278, 316, 75}},
    {{"copy_file_range", CALL_DESCRIPTOR}, {326, 377, 285}},
    {{"ioctl", CALL_DESCRIPTOR}, {16, 54, 29}},
    {{"fcntl", CALL_DESCRIPTOR}, {72, 55, 25}},
    {{"fcntl64", CALL_DESCRIPTOR}, {NONE, 221, NONE}},
    {{"flock", CALL_DESCRIPTOR}, {73, 143, 32}},
    {{"fsync", CALL_DESCRIPTOR}, {74, 118, 82}},
    {{"fdatasync", CALL_DESCRIPTOR}, {75, 148, 83}},
    {{"syncfs", CALL_DESCRIPTOR}, {306, 344, 267}},
    {{"sync_file_range", CALL_DESCRIPTOR}, {277, 314, 84}},
    {{"fallocate", CALL_DESCRIPTOR}, {285, 324, 47}},
    {{"ftruncate", CALL_DESCRIPTOR}, {77, 93, 46}},
    {{"getdents", CALL_DESCRIPTOR}, {78, 141, NONE}},
    {{"getdents64", CALL_DESCRIPTOR}, {217, 220, 61}},
    {{"mq_timedsend", CALL_DESCRIPTOR}, {242, 279, 182}},
    {{"mq_timedreceive", CALL_DESCRIPTOR}, {243, 280, 183}},
    {{"epoll_wait", CALL_EPOLL}, {232, 256, NONE}},
    {{"epoll_pwait", CALL_EPOLL}, {281, 319, 22}},
    {{"epoll_pwait2", CALL_EVENT_WAIT}, {441, 441, 441}},
    {{"io_getevents", CALL_EVENT_WAIT}, {208, 247, 4}},
    {{"io_pgetevents", CALL_EVENT_WAIT}, {333, 385, 292}},
    {{"io_pgetevents_time64", CALL_EVENT_WAIT}, {NONE, 416, NONE}},
    {{"io_uring_enter", CALL_EVENT_WAIT}, {426, 426, 426}},
    {{"open", CALL_PATH}, {2, 5, NONE}},
    {{"creat", CALL_PATH}, {85, 8, NONE}},
    {{"stat", CALL_PATH}, {4, 106, NONE}},
    {{"lstat", CALL_PATH}, {6, 107, NONE}},
    {{"access", CALL_PATH}, {21, 33, NONE}},
    {{"unlink", CALL_PATH}, {87, 10, NONE}},
    {{"rename", CALL_PATH}, {82, 38, NONE}},
    {{"mkdir", CALL_PATH}, {83, 39, NONE}},
    {{"rmdir", CALL_PATH}, {84, 40, NONE}},
    {{"truncate", CALL_PATH}, {76, 92, 45}},
    {{"readlink", CALL_PATH}, {89, 85, NONE}},
    {{"execve", CALL_PATH}, {59, 11, 221}},
    {{"openat", CALL_PATH_AT}, {257, 295, 56}},
    {{"openat2", CALL_PATH_AT}, {437, 437, 437}},
    {{"newfstatat", CALL_PATH_AT}, {262, NONE, 79}},
    {{"fstatat64", CALL_PATH_AT}, {NONE, 300, NONE}},
    {{"statx", CALL_PATH_AT}, {332, 383, 291}},
    {{"faccessat", CALL_PATH_AT}, {269, 307, 48}},
    {{"unlinkat", CALL_PATH_AT}, {263, 301, 35}},
    {{"renameat", CALL_PATH_AT}, {264, 302, 38}},
    {{"renameat2", CALL_PATH_AT}, {316, 353, 276}},
    {{"mkdirat", CALL_PATH_AT}, {258, 296, 34}},
    {{"readlinkat", CALL_PATH_AT}, {267, 305, 78}},
    {{"sync", CALL_FILES}, {162, 36, 81}},
    {{"msync", CALL_FILES}, {26, 144, 227}},
    {{"socketcall", CALL_SOCKET_MULTIPLEXER}, {NONE, 102, NONE}},
    {{"poll", CALL_POLL}, {7, 168, NONE}},
    {{"ppoll", CALL_POLL}, {271, 309, 73}},
    {{"ppoll_time64", CALL_POLL}, {NONE, 414, NONE}},
    {{"_newselect", CALL_SELECT}, {NONE, 142, NONE}},
    {{"select", CALL_SELECT}, {23, NONE, NONE}},
    {{"pselect6", CALL_SELECT}, {270, 308, 72}},
    {{"pselect6_time64", CALL_SELECT}, {NONE, 413, NONE}},
    {{"futex", CALL_FUTEX}, {202, 240, 98}},
    {{"futex_time64", CALL_FUTEX}, {NONE, 422, NONE}},
    {{"nanosleep", CALL_SLEEP}, {35, 162, 101}},
    {{"clock_nanosleep", CALL_SLEEP}, {230, 267, 115}},
    {{"clock_nanosleep_time64", CALL_SLEEP}, {NONE, 407, NONE}},
    {{"pause", CALL_SIGNAL_WAIT}, {34, 29, NONE}},
    {{"rt_sigsuspend", CALL_SIGNAL_WAIT}, {130, 179, 133}},
    {{"rt_sigtimedwait", CALL_SIGNAL_WAIT}, {128, 177, 137}},
    {{"rt_sigtimedwait_time64", CALL_SIGNAL_WAIT}, {NONE, 421, NONE}},
    {{"semop", CALL_SEMAPHORE}, {65, NONE, 193}},
    {{"semtimedop", CALL_SEMAPHORE}, {220, NONE, 192}},
    {{"semtimedop_time64", CALL_SEMAPHORE}, {NONE, 420, NONE}},
    {{"futex_waitv", CALL_SEMAPHORE}, {449, 449, 449}},
    {{"wait4", CALL_CHILD}, {61, 114, 260}},
    {{"waitid", CALL_CHILD}, {247, 284, 95}},
    {{"waitpid", CALL_CHILD}, {NONE, 7, NONE}},
    {{"vfork", CALL_CHILD}, {58, 190, NONE}},
    {{"clone", CALL_CHILD}, {56, 120, 220}},
    {{"clone3", CALL_CHILD}, {435, 435, 435}},
    {{"getrandom", CALL_RANDOM}, {318, 355, 278}},
    {{"close", CALL_CLOSE}, {3, 6, 57}},
    {{"restart_syscall", CALL_RESTART}, {219, 0, 128}},
    {{"msgrcv", CALL_OTHER}, {70, 401, 188}},
    {{"msgsnd", CALL_OTHER}, {69, 400, 189}},
    {{"ipc", CALL_OTHER}, {NONE, 117, NONE}},
    {{"mmap", CALL_OTHER}, {9, 90, 222}},
    {{"mmap2", CALL_OTHER}, {NONE, 192, NONE}},
    {{"munmap", CALL_OTHER}, {11, 91, 215}},
    {{"mprotect", CALL_OTHER}, {10, 125, 226}},
    {{"madvise", CALL_OTHER}, {28, 219, 233}},
    {{"mremap", CALL_OTHER}, {25, 163, 216}},
    {{"brk", CALL_OTHER}, {12, 45, 214}},
    {{"mlock", CALL_OTHER}, {149, 150, 228}},
    {{"membarrier", CALL_OTHER}, {324, 375, 283}},
    {{"bpf", CALL_OTHER}, {321, 357, 280}},
    {{"ptrace", CALL_OTHER}, {101, 26, 117}},
    {{"rt_sigprocmask", CALL_OTHER}, {14, 175, 135}},
    {{"exit", CALL_OTHER}, {60, 1, 93}},
    {{"exit_group", CALL_OTHER}, {231, 252, 94}},
};

struct call_kind call_classify(enum machine machine, long number)
{
    if (machine != MACHINE_UNKNOWN && number >= 0)
        for (size_t i = 0; i < LENGTH(calls); i++)
            if (calls[i].numbers[machine - MACHINE_X86_64] == number)
                return calls[i].kind;
    return (struct call_kind){NULL, CALL_OTHER};
}

long call_number(enum machine machine, const char *name)
{
    if (machine != MACHINE_UNKNOWN)
        for (size_t i = 0; i < LENGTH(calls); i++)
            if (strcmp(calls[i].kind.name, name) == 0)
                return calls[i].numbers[machine - MACHINE_X86_64];
    return NONE;
}

void call_fill_registers(const struct call *call, struct registers *registers)
{
    /* i386's fast entry keeps its sixth on the stack, and AArch64 returns in its first. */
    static const short holders[][CALL_ARGUMENTS] = {
        [MACHINE_X86_64] = {5, 4, 1, 10, 8, 9},
        [MACHINE_I386] = {3, 1, 2, 6, 7, NONE},
        [MACHINE_AARCH64] = {NONE, 1, 2, 3, 4, 5},
    };
    if (registers->machine == MACHINE_UNKNOWN || call->number < 0)
        return;
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        if (holders[registers->machine][i] != NONE)
            registers_set(registers, (unsigned)holders[registers->machine][i], call->arguments[i]);
}
