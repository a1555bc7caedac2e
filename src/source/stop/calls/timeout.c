#include "source/stop/calls/timeout.h"

#include "base/clock.h"
#include "source/stop/calls/descriptor.h"

#include <errno.h>
#include <sys/socket.h>

enum {
    RING_HAS_ARGUMENT = 1 << 3, /* io_uring_enter's IORING_ENTER_EXT_ARG */
    RING_TIMEOUT_FLAGS = RING_HAS_ARGUMENT | 1 << 5 | 1 << 6, /* and _ABS_TIMER, _EXT_ARG_REG */
    RING_TIMEOUT_OFFSET = 16,                                 /* in io_uring_getevents_arg */
};

#define LEAVING_NS (30 * MICROSECOND)

static uint64_t read_timespec(struct tracee tracee, uint64_t address)
{
    uint64_t time[2];
    if (!tracee_read_words(tracee, address, time, 2) || time[0] > UINT32_MAX)
        return 0;
    return time[0] * SECOND + (uint32_t)time[1];
}

uint64_t timeout_length(const struct interrupted_call *interrupted)
{
    const struct interruptible *kind = interrupted->kind;
    const uint64_t *arguments = interrupted->call.arguments;
    uint64_t given = arguments[kind->timeout_at];
    struct tracee wide = {interrupted->tracee.tid, MACHINE_X86_64};
    struct descriptor socket = {interrupted->tracee.tid, (int)arguments[0]};
    if (kind->progress == PROGRESS_SPLICE && descriptor_type(socket) == DESCRIPTOR_PIPE)
        return descriptor_timeout((struct descriptor){socket.tid, (int)arguments[2]}, SO_SNDTIMEO);
    switch (kind->timeout) {
    case TIMEOUT_MILLISECONDS:
        return (int)given > 0 ? (uint32_t)given * MILLISECOND : 0;
    case TIMEOUT_TIMESPEC:
        return read_timespec(interrupted->tracee, given);
    case TIMEOUT_TIMESPEC64:
        return read_timespec(wide, given);
    case TIMEOUT_RING:
        return (arguments[3] & RING_TIMEOUT_FLAGS) == RING_HAS_ARGUMENT &&
                       tracee_read_words(wide, given + RING_TIMEOUT_OFFSET, &given, 1)
                   ? read_timespec(wide, given)
                   : 0;
    case TIMEOUT_RECEIVE:
        return descriptor_timeout(socket, SO_RCVTIMEO);
    case TIMEOUT_SEND:
        return descriptor_timeout(socket, SO_SNDTIMEO);
    default:
        return 0;
    }
}

bool timeout_restarts_on_progress(const struct interrupted_call *interrupted)
{
    struct descriptor first = {interrupted->tracee.tid, (int)interrupted->call.arguments[0]};
    return interrupted->kind->timeout == TIMEOUT_SEND && descriptor_has_protocol(first, "UNIX");
}

int64_t timeout_result(const struct interrupted_call *interrupted)
{
    struct descriptor first = {interrupted->tracee.tid, (int)interrupted->call.arguments[0]};
    if (interrupted_call_receives(interrupted) && descriptor_type(first) == DESCRIPTOR_TERMINAL)
        return 0;
    /* A local connection is never left in progress. */
    sa_family_t family;
    bool is_local =
        interrupted->kind->expired == EINPROGRESS &&
        tracee_read(interrupted->tracee, interrupted->call.arguments[1], &family, sizeof family) &&
        family == AF_UNIX;
    return is_local ? -EAGAIN : -interrupted->kind->expired;
}

void timeout_let_pass(struct tracee tracee, const struct call *call, uint64_t waited_ns)
{
    if (waited_ns < MILLISECOND ||
        call_classify(tracee.machine, call->number).type != CALL_EVENT_WAIT)
        return;
    struct interrupted_call interrupted = interrupted_call_of(tracee, call);
    uint64_t length = interrupted.kind->progress ? timeout_length(&interrupted) : 0;
    struct timespec rest = clock_timespec(LEAVING_NS);
    if (length && waited_ns > length / 2)
        nanosleep(&rest, NULL);
}
