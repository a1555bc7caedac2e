#include "source/stop/calls/interruptible.h"

#include "base/memory.h"
#include "source/stop/calls/descriptor.h"

#include <errno.h>
#include <linux/net.h>
#include <string.h>

enum {
    IPC_SEMTIMEDOP = 4 /* an operation of i386's ipc call */
};

#define RECEIVES TIMEOUT_RECEIVE, 0, EAGAIN
#define SENDS TIMEOUT_SEND, 0, EAGAIN
#define UNTIMED TIMEOUT_NONE, 0, 0

static const struct interruptible kinds[] = {
    {"read", PROGRESS_BUFFER, 0, RECEIVES},
    {"pread64", PROGRESS_BUFFER, 0, RECEIVES},
    {"readv", PROGRESS_VECTOR, 0, RECEIVES},
    {"preadv", PROGRESS_VECTOR, 0, RECEIVES},
    {"preadv2", PROGRESS_VECTOR, 0, RECEIVES},
    {"recvfrom", PROGRESS_BUFFER, 3, RECEIVES},
    {"recvmsg", PROGRESS_MESSAGE, 2, RECEIVES},
    {"recvmmsg", PROGRESS_MESSAGES, 3, RECEIVES},
    {"recvmmsg_time64", PROGRESS_MESSAGES, 3, RECEIVES},
    {"accept", PROGRESS_NONE, 0, RECEIVES},
    {"accept4", PROGRESS_NONE, 0, RECEIVES},
    {"splice", PROGRESS_SPLICE, 0, RECEIVES},
    {"write", PROGRESS_BUFFER, 0, SENDS},
    {"pwrite64", PROGRESS_BUFFER, 0, SENDS},
    {"writev", PROGRESS_VECTOR, 0, SENDS},
    {"pwritev", PROGRESS_VECTOR, 0, SENDS},
    {"pwritev2", PROGRESS_VECTOR, 0, SENDS},
    {"sendto", PROGRESS_BUFFER, 3, SENDS},
    {"sendmsg", PROGRESS_MESSAGE, 2, SENDS},
    {"sendmmsg", PROGRESS_MESSAGES, 3, SENDS},
    {"sendfile", PROGRESS_SENDFILE, 0, SENDS},
    {"sendfile64", PROGRESS_SENDFILE, 0, SENDS},
    {"connect", PROGRESS_NONE, 0, TIMEOUT_SEND, 0, EINPROGRESS},
    {"copy_file_range", PROGRESS_COPY, 0, UNTIMED},
    {"vmsplice", PROGRESS_VMSPLICE, 0, UNTIMED},
    {"getrandom", PROGRESS_RANDOM, 0, UNTIMED},
    {"getdents", PROGRESS_ENTRIES, 0, UNTIMED},
    {"getdents64", PROGRESS_ENTRIES, 0, UNTIMED},
    {"epoll_wait", PROGRESS_NONE, 0, TIMEOUT_MILLISECONDS, 3, 0},
    {"epoll_pwait", PROGRESS_NONE, 0, TIMEOUT_MILLISECONDS, 3, 0},
    {"epoll_pwait2", PROGRESS_NONE, 0, TIMEOUT_TIMESPEC64, 3, 0},
    {"semtimedop", PROGRESS_NONE, 0, TIMEOUT_TIMESPEC, 3, EAGAIN},
    {"semtimedop_time64", PROGRESS_NONE, 0, TIMEOUT_TIMESPEC64, 3, EAGAIN},
    {"rt_sigtimedwait", PROGRESS_NONE, 0, TIMEOUT_TIMESPEC, 2, EAGAIN},
    {"rt_sigtimedwait_time64", PROGRESS_NONE, 0, TIMEOUT_TIMESPEC64, 2, EAGAIN},
    {"io_getevents", PROGRESS_EVENTS, 0, TIMEOUT_TIMESPEC, 4, 0},
    {"io_pgetevents", PROGRESS_EVENTS, 0, TIMEOUT_TIMESPEC, 4, 0},
    {"io_pgetevents_time64", PROGRESS_EVENTS, 0, TIMEOUT_TIMESPEC64, 4, 0},
    {"io_uring_enter", PROGRESS_RING, 0, TIMEOUT_RING, 4, ETIME},
    {"close", PROGRESS_FINAL, 0, UNTIMED},
    {"bpf", PROGRESS_NONE, 0, UNTIMED},
};

static const char *spell_out_socket_call(struct tracee tracee, struct call *call)
{
    static const struct {
        const char *name;
        size_t count;
    } operations[] = {
        [SYS_CONNECT] = {"connect", 3},   [SYS_ACCEPT] = {"accept4", 3},
        [SYS_SEND] = {"sendto", 4},       [SYS_RECV] = {"recvfrom", 4},
        [SYS_SENDTO] = {"sendto", 6},     [SYS_RECVFROM] = {"recvfrom", 6},
        [SYS_SENDMSG] = {"sendmsg", 3},   [SYS_RECVMSG] = {"recvmsg", 3},
        [SYS_ACCEPT4] = {"accept4", 4},   [SYS_RECVMMSG] = {"recvmmsg", 5},
        [SYS_SENDMMSG] = {"sendmmsg", 4},
    };
    uint64_t operation = call->arguments[0], block = call->arguments[1];
    if (operation >= LENGTH(operations) || !operations[operation].name)
        return NULL;
    *call = (struct call){.number = call_number(tracee.machine, operations[operation].name)};
    return tracee_read_words(tracee, block, call->arguments, operations[operation].count)
               ? operations[operation].name
               : NULL;
}

struct interrupted_call interrupted_call_of(struct tracee tracee, const struct call *call)
{
    static const struct interruptible unlisted = {.name = ""};
    struct interrupted_call interrupted = {tracee, *call, &unlisted};
    struct call_kind known = call_classify(tracee.machine, call->number);
    if (known.type == CALL_SOCKET_MULTIPLEXER)
        known.name = spell_out_socket_call(tracee, &interrupted.call);
    if (known.name && strcmp(known.name, "ipc") == 0 &&
        (uint16_t)call->arguments[0] == IPC_SEMTIMEDOP) {
        known.name = "semtimedop";
        interrupted.call.arguments[3] = call->arguments[5];
    }
    for (size_t i = 0; i < LENGTH(kinds) && known.name; i++)
        if (strcmp(kinds[i].name, known.name) == 0)
            interrupted.kind = &kinds[i];
    return interrupted;
}

bool interrupted_call_failed(const struct interrupted_call *interrupted, int64_t result)
{
    /* The kernel would restart a terminal's read, and io_pgetevents, with all of their timeout.
     * BPF's verifier gives up. */
    struct descriptor first = {interrupted->tracee.tid, (int)interrupted->call.arguments[0]};
    if (result == RESTART_IF_ASKED && interrupted_call_receives(interrupted))
        return descriptor_type(first) == DESCRIPTOR_TERMINAL;
    return result == -EINTR ||
           (result == RESTART_UNLESS_HANDLED && interrupted->kind->progress == PROGRESS_EVENTS) ||
           (result == -EAGAIN && strcmp(interrupted->kind->name, "bpf") == 0);
}
