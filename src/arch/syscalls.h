/* The system calls in which threads wait, by what they do, for each machine's numbering. */
#pragma once

#include "arch/registers.h"

enum call_type {
    CALL_OTHER,
    /* The first argument of these is a descriptor. */
    CALL_READ,
    CALL_WRITE,
    CALL_WRITE_VECTOR,
    CALL_SEND,
    CALL_SEND_MESSAGE,
    CALL_RECEIVE,
    CALL_CONNECT,
    CALL_DESCRIPTOR,
    CALL_EPOLL,      /* with milliseconds as its fourth argument */
    CALL_EVENT_WAIT, /* on a queue of the kernel's */

    CALL_PATH,    /* the first argument is a path */
    CALL_PATH_AT, /* the second is */
    CALL_FILES,
    CALL_SOCKET_MULTIPLEXER, /* i386's socketcall */
    CALL_POLL,
    CALL_SELECT,
    CALL_FUTEX,
    CALL_SLEEP,
    CALL_SIGNAL_WAIT,
    CALL_SEMAPHORE,
    CALL_CHILD,
    CALL_RANDOM,
    CALL_CLOSE,
    CALL_RESTART, /* the rest of an interrupted sleep, poll or futex wait */
};

struct call_kind {
    const char *name; /* NULL for a call that is not listed */
    enum call_type type;
};

enum {
    CALL_ARGUMENTS = 6
};

struct call {
    long number; /* negative outside any call */
    uint64_t arguments[CALL_ARGUMENTS];
};

/* Results that only a tracer sees. The kernel makes the call again, or else turns them into EINTR.
 */
enum {
    RESTART_IF_ASKED = -512,       /* ERESTARTSYS */
    RESTART_UNLESS_HANDLED = -514, /* ERESTARTNOHAND */
    RESTART_WHERE_LEFT = -516,     /* ERESTART_RESTARTBLOCK */
};

static inline bool call_will_restart(int64_t result)
{
    return (result <= RESTART_IF_ASKED && result >= RESTART_UNLESS_HANDLED) ||
           result == RESTART_WHERE_LEFT;
}

struct call_kind call_classify(enum machine machine, long number);
/* The number of a listed call, or -1. */
long call_number(enum machine machine, const char *name);
/* Sets the registers that still hold the arguments when the call returns. */
void call_fill_registers(const struct call *call, struct registers *registers);
