/* What a pending signal, and so a ptrace stop, does to each of the kernel's system calls.
 *
 * Most never look for one. Most of those that do are restarted by the kernel, and any other that
 * fails with EINTR has done nothing and can be made again. Listed here is the rest: calls that
 * return part of their work, and calls whose timeout would start anew. */
#pragma once

#include "arch/syscalls.h"
#include "source/stop/tracee.h"

/* What a call has got through when it returns early. */
enum progress {
    PROGRESS_NONE,
    PROGRESS_BUFFER,   /* a descriptor, an address and a size */
    PROGRESS_VECTOR,   /* a descriptor and an array of struct iovec */
    PROGRESS_MESSAGE,  /* a descriptor and a struct msghdr */
    PROGRESS_MESSAGES, /* a descriptor and an array of struct mmsghdr */
    PROGRESS_RANDOM,
    PROGRESS_ENTRIES, /* of a directory */
    PROGRESS_SENDFILE,
    PROGRESS_COPY,
    PROGRESS_SPLICE,
    PROGRESS_VMSPLICE,
    PROGRESS_EVENTS, /* of Linux AIO */
    PROGRESS_RING,   /* io_uring has submitted, but may not have waited */
    PROGRESS_FINAL,  /* done, even though it fails with EINTR */
};

enum timeout_form {
    TIMEOUT_NONE,
    TIMEOUT_MILLISECONDS,
    TIMEOUT_TIMESPEC, /* of two of the program's words */
    TIMEOUT_TIMESPEC64,
    TIMEOUT_RING,
    TIMEOUT_RECEIVE, /* these two are options of the socket */
    TIMEOUT_SEND,
};

struct interruptible {
    const char *name;
    enum progress progress;
    uint8_t flags_at; /* which argument holds MSG_ flags, or 0 */
    enum timeout_form timeout;
    uint8_t timeout_at;
    int expired; /* the errno once the timeout has passed, or 0 for a result of 0 */
};

struct interrupted_call {
    struct tracee tracee;
    struct call call;                 /* with i386's socketcall spelled out */
    const struct interruptible *kind; /* all zero for a call that is not listed */
};

struct interrupted_call interrupted_call_of(struct tracee tracee, const struct call *call);
/* Whether a call may have failed in this way only because a signal was pending. */
bool interrupted_call_failed(const struct interrupted_call *interrupted, int64_t result);

static inline bool interrupted_call_receives(const struct interrupted_call *interrupted)
{
    return interrupted->kind->timeout == TIMEOUT_RECEIVE;
}
