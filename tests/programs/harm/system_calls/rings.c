/* Waits for asynchronous I/O. Each thread keeps its ring and its context: tearing one down is
 * slow, and interrupts the thread's next call. */
#include "channels.h"

#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/mman.h>

static _Thread_local aio_context_t context;

static bool open_context(void)
{
    return context || supported(CALL(io_setup, 4, &context));
}

static void submit_poll(int descriptor, int events)
{
    struct iocb request = {
        .aio_lio_opcode = IOCB_CMD_POLL, .aio_fildes = descriptor, .aio_buf = events};
    request.aio_data = events;
    EXPECT(CALL(io_submit, context, 1, &(struct iocb *){&request}), 1);
}

static void time_out_events(long number)
{
    struct io_event event;
    struct timespec timeout = timespec_of(trial->delay);
    if (!open_context())
        return;
    EXPECT(call(number, (long[6]){context, 1, 1, (long)&event, (long)&timeout}), 0);
    expect_timeout(trial->delay);
}

static void await_two_events(long number)
{
    struct io_event events[2] = {0};
    if (!open_context())
        return;
    submit_poll(pipe_from_peer(), POLLIN);
    submit_poll(trial->far, POLLOUT);
    peer_start(peer_writes_a_byte);
    long got = call(number, (long[6]){context, 2, 2, (long)events});
    if (EXPECT(got, 2))
        EXPECT(events[0].data + events[1].data, POLLIN + POLLOUT);
    else
        CALL(io_destroy, context), context = 0;
}

#ifdef SYS_io_getevents
CASE(timeout_io_getevents)
{
    time_out_events(SYS_io_getevents);
}

CASE(ring_io_getevents)
{
    await_two_events(SYS_io_getevents);
}
#endif

CASE(timeout_io_pgetevents)
{
    time_out_events(SYS_io_pgetevents);
}

CASE(ring_io_pgetevents)
{
    await_two_events(SYS_io_pgetevents);
}

static _Thread_local struct {
    int descriptor;
    struct io_uring_params layout;
    char *queues;
    struct io_uring_sqe *requests;
} ring;

enum {
    ENTRIES = 4
};

static atomic_uint *field(unsigned offset)
{
    return (atomic_uint *)(ring.queues + offset);
}

static bool open_ring(void)
{
    if (ring.queues)
        return true;
    ring.descriptor = CALL(io_uring_setup, ENTRIES, &ring.layout);
    if (!supported(ring.descriptor) || !EXPECT_BETWEEN(ring.descriptor, 0, INT32_MAX))
        return false;
    ring.queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring.descriptor, 0);
    ring.requests =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring.descriptor, IORING_OFF_SQES);
    for (int i = 0; i < ENTRIES; i++)
        field(ring.layout.sq_off.array)[i] = i;
    return true;
}

static void queue(struct io_uring_sqe request)
{
    ring.requests[*field(ring.layout.sq_off.tail) % ENTRIES] = request;
    ++*field(ring.layout.sq_off.tail);
}

static void queue_poll(void)
{
    queue((struct io_uring_sqe){
        .opcode = IORING_OP_POLL_ADD, .fd = pipe_from_peer(), .poll32_events = POLLIN});
}

static unsigned completions(void)
{
    return *field(ring.layout.cq_off.tail) - *field(ring.layout.cq_off.head);
}

/* Waits for those that are missing, so that the ring is empty for the next case. */
static void expect_completions(unsigned wanted)
{
    EXPECT(completions(), wanted);
    while (completions() < wanted)
        CALL(io_uring_enter, ring.descriptor, 0, wanted, IORING_ENTER_GETEVENTS);
    *field(ring.layout.cq_off.head) += wanted;
}

CASE(ring_submit_and_wait)
{
    struct __kernel_timespec timeout = {trial->delay / SECOND, trial->delay % SECOND};
    if (!open_ring())
        return;
    queue((struct io_uring_sqe){.opcode = IORING_OP_NOP});
    queue(
        (struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT, .addr = (uintptr_t)&timeout, .len = 1});
    EXPECT(CALL(io_uring_enter, ring.descriptor, 2, 2, IORING_ENTER_GETEVENTS), 2);
    expect_completions(2);
}

/* With one completion in the ring, the interrupted call returns 0 as if all had come. */
CASE(ring_wait_for_second)
{
    if (!open_ring())
        return;
    queue((struct io_uring_sqe){.opcode = IORING_OP_NOP});
    queue_poll();
    EXPECT(CALL(io_uring_enter, ring.descriptor, 2, 0, 0), 2);
    peer_start(peer_writes_a_byte);
    EXPECT(CALL(io_uring_enter, ring.descriptor, 0, 2, IORING_ENTER_GETEVENTS), 0);
    expect_completions(2);
}

static long enter_with_timeout(unsigned submitted)
{
    struct __kernel_timespec timeout = {trial->delay / SECOND, trial->delay % SECOND};
    struct io_uring_getevents_arg extra = {.ts = (uintptr_t)&timeout};
    long result = CALL(io_uring_enter, ring.descriptor, submitted, 1,
                       IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, &extra, sizeof extra);
    EXPECT(timeout.tv_sec * SECOND + timeout.tv_nsec, trial->delay);
    return result;
}

CASE(timeout_io_uring)
{
    if (open_ring() && EXPECT(enter_with_timeout(0), -ETIME))
        expect_coarse_timeout(trial->delay);
}

CASE(timeout_io_uring_after_submitting)
{
    if (!open_ring())
        return;
    queue_poll();
    EXPECT(enter_with_timeout(1), 1);
    expect_coarse_timeout(trial->delay);
    write_pattern(trial->far, 0, 1);
    CALL(io_uring_enter, ring.descriptor, 0, 1, IORING_ENTER_GETEVENTS);
    expect_completions(1);
}
