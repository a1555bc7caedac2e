/* Calls that end early with good reason, and must not be made again: a handler ran, the peer went
 * away, or the call never promised more. */
#include "channels.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/uio.h>
#include <sys/wait.h>

/* A signal that arrives just as a call is restarted counts as having come before the call. So a
 * second one follows when the first has had no effect, but no third may be needed. */
static void interrupt_with(int signal)
{
    while (!trial->calling && !trial->word)
        nap(20000);
    nap(trial->delay);
    for (uint64_t again = 0; !trial->word; nap(100000)) {
        if (wall_ns() < again)
            continue;
        await_sleep(trial->tid, &trial->word);
        if (trial->calling)
            tgkill(getpid(), trial->tid, signal);
        again = wall_ns() + 200 * MS;
    }
}

static void interrupt(void)
{
    interrupt_with(SIGUSR2);
}

static void interrupt_asking_for_restart(void)
{
    interrupt_with(SIGRTMIN);
}

static long interrupted(long result)
{
    trial->word = 1;
    EXPECT_BETWEEN(trial->handled, 1, 2);
    peer_finish();
    return result;
}

CASE(handler_read)
{
    int from = pipe_from_peer();
    peer_start(interrupt);
    EXPECT(interrupted(CALL(read, from, trial->buffer, 1)), -EINTR);
}

CASE(handler_sleep)
{
    struct timespec timeout = {.tv_sec = 20}, left = {0};
    peer_start(interrupt);
    EXPECT(interrupted(CALL(clock_nanosleep, CLOCK_MONOTONIC, 0, &timeout, &left)), -EINTR);
    EXPECT_BETWEEN(left.tv_sec, 1, 20);
}

CASE(handler_epoll)
{
    int poller = keep(epoll_create1(0));
    peer_start(interrupt_asking_for_restart);
    EXPECT(interrupted(CALL(epoll_pwait, poller, trial->buffer, 1, 20000, NULL, 0)), -EINTR);
}

CASE(handler_socket_with_timeout)
{
    struct timeval timeout = {.tv_sec = 20};
    setsockopt(unix_stream(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    peer_start(interrupt_asking_for_restart);
    EXPECT(interrupted(CALL(read, trial->near, trial->buffer, 1)), -EINTR);
}

CASE(handler_partial_write)
{
    int to = pipe_to_peer();
    peer_start(interrupt_asking_for_restart);
    long written = interrupted(CALL(write, to, pattern, SIZE)), arrived = drain(trial->far);
    EXPECT(written, arrived);
}

CASE(handler_partial_recv)
{
    int socket = unix_stream();
    write_pattern(trial->far, 0, 100);
    peer_start(interrupt);
    EXPECT(interrupted(CALL(recvfrom, socket, trial->buffer, SIZE, MSG_WAITALL, NULL, NULL)), 100);
}

static void signal_then_write(void)
{
    nap(trial->delay / 2);
    tgkill(getpid(), trial->tid, SIGRTMIN);
    nap(trial->delay / 2);
    write_pattern(trial->far, 0, 1);
}

CASE(handler_restarts_read)
{
    int from = pipe_from_peer();
    peer_start(signal_then_write);
    EXPECT(CALL(read, from, trial->buffer, SIZE), 1);
    peer_finish();
    getppid(); /* a signal is handled on the way out of a call at the latest */
    EXPECT(trial->handled, 1);
}

/* Being stopped and continued ends this wait, with no handler involved. */
CASE(stopped_in_epoll)
{
    int status = 0, poller = keep(epoll_create1(0));
    pid_t child = fork_sharing_descriptors();
    if (child == 0)
        _exit(-CALL(epoll_pwait, poller, trial->buffer, 1, 5000, NULL, 0));
    /* Twice, since a child may also sleep briefly on its way to the call. */
    await_sleep(child, &trial->word);
    nap(trial->delay < SECOND ? trial->delay : SECOND);
    await_sleep(child, &trial->word);
    kill(child, SIGSTOP);
    EXPECT(waitpid(child, &status, WUNTRACED), child);
    kill(child, SIGCONT);
    EXPECT(waitpid(child, &status, 0), child);
    EXPECT(WEXITSTATUS(status), EINTR);
}

static void read_some_and_close(void)
{
    expect_pattern(trial->far, 0, SIZE / 8);
    nap(trial->delay);
    close_kept(trial->far);
}

static void write_to_closing_peer(int descriptor, int broken_pipes)
{
    peer_start(read_some_and_close);
    EXPECT_BETWEEN(CALL(write, descriptor, pattern, SIZE), SIZE / 8, SIZE - 1);
    EXPECT(trial->broken_pipes, broken_pipes);
    if (trial->verdict[0])
        write_pattern(descriptor, 0, SIZE / 8);
}

CASE(closed_pipe)
{
    write_to_closing_peer(pipe_to_peer(), 1);
}

/* A socket raises SIGPIPE only in a call that has sent nothing. */
CASE(closed_unix)
{
    write_to_closing_peer(unix_stream(), 0);
}

CASE(closed_tcp)
{
    write_to_closing_peer(tcp_stream(), 0);
    EXPECT(CALL(write, trial->near, pattern, 1), -ECONNRESET);
}

static void write_some_and_close(void)
{
    write_pattern(trial->far, 0, SIZE / 2);
    nap(trial->delay);
    close_kept(trial->far);
}

CASE(closed_while_receiving)
{
    int socket = unix_stream();
    peer_start(write_some_and_close);
    long received = CALL(recvfrom, socket, trial->buffer, SIZE, MSG_WAITALL, NULL, NULL);
    EXPECT(received, SIZE / 2);
    expect_pattern(socket, received < 0 ? 0 : received, SIZE / 2);
}

CASE(short_read)
{
    int from = trial->round % 2 ? pipe_from_peer() : unix_stream();
    write_pattern(trial->far, 0, 1 << 15);
    EXPECT(CALL(read, from, trial->buffer, SIZE), 1 << 15);
}

CASE(short_write_without_waiting)
{
    long written = CALL(sendto, unix_stream(), pattern, SIZE, MSG_DONTWAIT, NULL, 0);
    long arrived = drain(trial->far);
    EXPECT(written, arrived);
}

CASE(short_sendfile_to_pipe)
{
    long room = fcntl(pipe_to_peer(), F_GETPIPE_SZ);
    EXPECT(CALL(sendfile, trial->near, pattern_file(), NULL, SIZE), room);
}

CASE(short_vmsplice)
{
    struct iovec piece = {pattern, SIZE};
    long written = CALL(vmsplice, pipe_to_peer(), &piece, 1, 0), arrived = drain(trial->far);
    EXPECT(written, arrived);
}
