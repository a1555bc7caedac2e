#include "source/stop/calls/remainder.h"

#include "base/memory.h"
#include "source/stop/calls/descriptor.h"
#include "source/stop/calls/timeout.h"
#include "source/stop/calls/transfer.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <string.h>

enum {
    NO_ADDRESS = -1,
    RING_WAITS = 1 << 0,         /* io_uring_enter's IORING_ENTER_GETEVENTS */
    RING_IS_REGISTERED = 1 << 4, /* IORING_ENTER_REGISTERED_RING */
};

/* The same call for less. File offsets have moved on by themselves. */
static enum remainder plan_rest(struct call call, int address_at, int size_at, uint64_t done,
                                struct detour *detour)
{
    uint64_t size = LESSER(call.arguments[size_at], LARGEST_TRANSFER);
    if (done >= size)
        return REMAINDER_NONE;
    if (address_at != NO_ADDRESS)
        call.arguments[address_at] += done;
    call.arguments[size_at] = size - done;
    detour_add(detour, &call, (int64_t)(size - done), detour->result_at);
    return REMAINDER_PLANNED;
}

static enum remainder plan_events(struct call call, uint64_t done, struct detour *detour)
{
    if (done >= call.arguments[1])
        return REMAINDER_NONE;
    call.arguments[1] -= done;
    call.arguments[2] -= done;
    call.arguments[3] += done * sizeof(struct io_event);
    detour_add(detour, &call, INT32_MAX, detour->result_at);
    return REMAINDER_PLANNED;
}

/* Whether a request for a timeout has completed, which ends a wait for any number of others. */
static bool has_timed_out(struct descriptor ring)
{
    AUTO_FREE char *facts = descriptor_facts(ring);
    return !facts || strstr(facts, "res:-62,");
}

static bool waits_on_registered_ring(const struct call *call)
{
    return call->arguments[3] & RING_WAITS && call->arguments[3] & RING_IS_REGISTERED &&
           (uint32_t)call->arguments[2] > 1;
}

bool remainder_is_unknown(const struct interrupted_call *interrupted)
{
    enum progress progress = interrupted->kind->progress;
    return progress == PROGRESS_FINAL ||
           (progress == PROGRESS_RING && waits_on_registered_ring(&interrupted->call));
}

bool remainder_wait_first(const struct interrupted_call *interrupted, struct detour *detour)
{
    struct tracee tracee = interrupted->tracee;
    bool splices = interrupted->kind->progress == PROGRESS_SPLICE;
    bool reads = interrupted_call_receives(interrupted) && !splices;
    struct pollfd wanted = {(int)interrupted->call.arguments[splices ? 2 : 0],
                            reads ? POLLIN : POLLOUT, 0};
    /* Polling heeds neither a timeout nor the bytes that count towards a low-water mark. */
    if (timeout_length(interrupted) || thread_is_sandboxed(tracee.tid) ||
        (reads && descriptor_low_water((struct descriptor){tracee.tid, wanted.fd}) > 1))
        return false;
    struct call poll = {call_number(tracee.machine, "ppoll"),
                        {detour_put(detour, &wanted, sizeof wanted), 1}};
    memmove(detour->steps + 1, detour->steps, detour->step_count++ * sizeof *detour->steps);
    detour->steps[0] = (struct detour_step){poll, 1, 0};
    return true;
}

/* The result counts submissions, and says nothing of the wait that follows them. Waiting again
 * costs nothing if the completions are there. */
static enum remainder plan_ring_wait(struct call call, struct descriptor ring, uint64_t done,
                                     struct detour *detour)
{
    uint32_t submissions = (uint32_t)call.arguments[1], completions = (uint32_t)call.arguments[2];
    if (!(call.arguments[3] & RING_WAITS) || !completions || done != submissions)
        return REMAINDER_NONE;
    if (waits_on_registered_ring(&call))
        return REMAINDER_UNKNOWN;
    if (completions > 1 ? has_timed_out(ring) : !submissions)
        return REMAINDER_NONE;
    call.arguments[1] = 0;
    detour_add(detour, &call, INT32_MAX, 0);
    return REMAINDER_PLANNED;
}

enum remainder remainder_plan(const struct interrupted_call *interrupted, uint64_t done,
                              struct detour *detour)
{
    struct call call = interrupted->call;
    struct descriptor first = {interrupted->tracee.tid, (int)call.arguments[0]};
    if (interrupted->kind->progress == PROGRESS_RING)
        return plan_ring_wait(call, first, done, detour);
    switch (done ? interrupted->kind->progress : PROGRESS_NONE) {
    case PROGRESS_BUFFER:
    case PROGRESS_VECTOR:
    case PROGRESS_MESSAGE:
    case PROGRESS_VMSPLICE:
        return transfer_plan_bytes(interrupted, done, detour);
    case PROGRESS_MESSAGES:
        return transfer_plan_messages(interrupted, done, detour);
    case PROGRESS_RANDOM:
        return plan_rest(call, 0, 1, done, detour);
    case PROGRESS_ENTRIES:
        return plan_rest(call, 1, 2, done, detour);
    case PROGRESS_SENDFILE: /* a pipe takes what fits, in one go */
        return descriptor_type(first) == DESCRIPTOR_PIPE
                   ? REMAINDER_NONE
                   : plan_rest(call, NO_ADDRESS, 3, done, detour);
    case PROGRESS_COPY:
        return plan_rest(call, NO_ADDRESS, 4, done, detour);
    case PROGRESS_SPLICE: /* it drains a pipe, and waits for no more */
        call.arguments[5] |= SPLICE_F_NONBLOCK;
        return descriptor_type((struct descriptor){first.tid, (int)call.arguments[2]}) ==
                       DESCRIPTOR_PIPE
                   ? REMAINDER_NONE
                   : plan_rest(call, NO_ADDRESS, 4, done, detour);
    case PROGRESS_EVENTS:
        return plan_events(call, done, detour);
    default:
        return REMAINDER_NONE;
    }
}
