/* Calls that wait out their timeout, which must be neither cut short nor stretched. */
#include "channels.h"

#include <linux/futex.h>
#include <linux/time_types.h>
#include <mqueue.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/timerfd.h>
#include <termios.h>

static long delay_ms(void)
{
    return (trial->delay + MS - 1) / MS;
}

/* Also checks that a timeout which the kernel only reads is as it was. */
static void expect_delay(const struct timespec *timeout)
{
    expect_timeout(trial->delay);
    EXPECT(timeout->tv_sec * SECOND + timeout->tv_nsec, trial->delay);
}

static void expect_deadline(clockid_t clock, uint64_t deadline)
{
    trial->elapsed = clock_ns(clock) - deadline + trial->delay;
    expect_timeout(trial->delay);
}

#ifdef SYS_nanosleep
CASE(timeout_nanosleep)
{
    struct timespec timeout = timespec_of(trial->delay);
    EXPECT(CALL(nanosleep, &timeout, NULL), 0);
    expect_delay(&timeout);
}
#endif

CASE(timeout_clock_nanosleep)
{
    struct timespec timeout = timespec_of(trial->delay), left;
    EXPECT(CALL(clock_nanosleep, CLOCK_MONOTONIC, 0, &timeout, &left), 0);
    expect_delay(&timeout);
}

CASE(timeout_futex)
{
    struct timespec timeout = timespec_of(trial->delay);
    EXPECT(CALL(futex, &trial->word, FUTEX_WAIT_PRIVATE, 0, &timeout), -ETIMEDOUT);
    expect_delay(&timeout);
}

CASE(timeout_futex_waitv)
{
    uint64_t deadline = wall_ns() + trial->delay;
    struct __kernel_timespec until = {deadline / SECOND, deadline % SECOND};
    struct futex_waitv waiter = {.uaddr = (uintptr_t)&trial->word, .flags = FUTEX_32};
    long result = CALL(futex_waitv, &waiter, 1, 0, &until, CLOCK_MONOTONIC);
    if (supported(result) && EXPECT(result, -ETIMEDOUT))
        expect_deadline(CLOCK_MONOTONIC, deadline);
}

#ifdef SYS_poll
CASE(timeout_poll)
{
    struct pollfd polled = {.fd = pipe_from_peer(), .events = POLLIN};
    EXPECT(CALL(poll, &polled, 1, delay_ms()), 0);
    expect_timeout(delay_ms() * MS);
}
#endif

CASE(timeout_ppoll)
{
    struct pollfd polled = {.fd = pipe_from_peer(), .events = POLLIN};
    struct timespec timeout = timespec_of(trial->delay);
    EXPECT(CALL(ppoll, &polled, 1, &timeout, NULL, SIGSET_SIZE), 0);
    expect_timeout(trial->delay);
}

#ifdef SYS_select
CASE(timeout_select)
{
    struct timeval timeout = {trial->delay / SECOND, trial->delay % SECOND / 1000};
    EXPECT(CALL(select, 0, NULL, NULL, NULL, &timeout), 0);
    /* Each restart rounds what is left down to a microsecond. */
    expect_timeout(trial->delay * 9 / 10);
}
#endif

CASE(timeout_pselect)
{
    struct timespec timeout = timespec_of(trial->delay);
    EXPECT(CALL(pselect6, 0, NULL, NULL, NULL, &timeout, NULL), 0);
    expect_timeout(trial->delay);
}

CASE(timeout_timerfd)
{
    uint64_t deadline = wall_ns() + trial->delay;
    int timer = keep(timerfd_create(CLOCK_MONOTONIC, 0));
    struct itimerspec setting = {.it_value = timespec_of(deadline)};
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, NULL);
    EXPECT(CALL(read, timer, trial->buffer, 8), 8);
    expect_deadline(CLOCK_MONOTONIC, deadline);
}

static void wait_on_queue(bool full)
{
    char name[32], byte = 0;
    snprintf(name, sizeof name, "/system-calls-%d", gettid());
    struct mq_attr attributes = {.mq_maxmsg = 1, .mq_msgsize = 1};
    int queue = mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, &attributes);
    if (!supported(queue < 0 ? -errno : 0))
        return;
    mq_unlink(name);
    keep(queue);
    if (full)
        mq_send(queue, &byte, 1, 0);
    uint64_t deadline = clock_ns(CLOCK_REALTIME) + trial->delay;
    struct timespec until = timespec_of(deadline);
    if (full)
        EXPECT(CALL(mq_timedsend, queue, &byte, 1, 0, &until), -ETIMEDOUT);
    else
        EXPECT(CALL(mq_timedreceive, queue, &byte, 1, NULL, &until), -ETIMEDOUT);
    expect_deadline(CLOCK_REALTIME, deadline);
}

CASE(timeout_mq_receive)
{
    wait_on_queue(false);
}

CASE(timeout_mq_send)
{
    wait_on_queue(true);
}

#ifdef SYS_epoll_wait
CASE(timeout_epoll_wait)
{
    EXPECT(CALL(epoll_wait, keep(epoll_create1(0)), trial->buffer, 1, delay_ms()), 0);
    expect_timeout(delay_ms() * MS);
}
#endif

CASE(timeout_epoll_pwait)
{
    sigset_t mask, after;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    int poller = keep(epoll_create1(0));
    EXPECT(CALL(epoll_pwait, poller, trial->buffer, 1, delay_ms(), &mask, SIGSET_SIZE), 0);
    expect_timeout(delay_ms() * MS);
    sigprocmask(SIG_BLOCK, NULL, &after);
    EXPECT(sigismember(&after, SIGUSR2), 0);
}

CASE(timeout_epoll_pwait2)
{
    struct __kernel_timespec timeout = {trial->delay / SECOND, trial->delay % SECOND};
    long result = CALL(epoll_pwait2, keep(epoll_create1(0)), trial->buffer, 1, &timeout, NULL, 0);
    if (supported(result) && EXPECT(result, 0))
        expect_timeout(timeout.tv_sec * SECOND + timeout.tv_nsec);
    EXPECT(timeout.tv_sec * SECOND + timeout.tv_nsec, trial->delay);
}

CASE(timeout_semtimedop)
{
    struct sembuf lower = {.sem_op = -1};
    struct timespec timeout = timespec_of(trial->delay);
    int semaphore = semget(IPC_PRIVATE, 1, 0600);
    EXPECT(CALL(semtimedop, semaphore, &lower, 1, &timeout), -EAGAIN);
    expect_delay(&timeout);
    semctl(semaphore, 0, IPC_RMID);
}

CASE(timeout_sigtimedwait)
{
    sigset_t none;
    sigemptyset(&none);
    struct timespec timeout = timespec_of(trial->delay);
    EXPECT(CALL(rt_sigtimedwait, &none, NULL, &timeout, SIGSET_SIZE), -EAGAIN);
    expect_delay(&timeout);
}

static int timing_out(int socket, int option)
{
    set_timeout(socket, option);
    if (option == SO_SNDTIMEO)
        fill(socket);
    return socket;
}

static void expect_socket_timeout(long result)
{
    EXPECT(result, -EAGAIN);
    expect_coarse_timeout(trial->delay);
}

CASE(timeout_socket_read)
{
    expect_socket_timeout(CALL(read, timing_out(tcp_stream(), SO_RCVTIMEO), trial->buffer, 1));
}

CASE(timeout_socket_recv)
{
    int socket = timing_out(unix_stream(), SO_RCVTIMEO);
    expect_socket_timeout(CALL(recvfrom, socket, trial->buffer, 1, 0, NULL, NULL));
}

CASE(timeout_socket_recvmsg)
{
    struct msghdr message = {.msg_iov = &(struct iovec){trial->buffer, 1}, .msg_iovlen = 1};
    expect_socket_timeout(CALL(recvmsg, timing_out(unix_datagrams(), SO_RCVTIMEO), &message, 0));
}

CASE(timeout_socket_splice)
{
    int to = pipe_to_peer(), from = timing_out(tcp_stream(), SO_RCVTIMEO);
    expect_socket_timeout(CALL(splice, from, NULL, to, NULL, 1, 0));
}

CASE(timeout_socket_accept)
{
    expect_socket_timeout(CALL(accept4, timing_out(listener(AF_INET), SO_RCVTIMEO), NULL, NULL, 0));
}

CASE(timeout_socket_write)
{
    expect_socket_timeout(CALL(write, timing_out(unix_stream(), SO_SNDTIMEO), pattern, 1));
}

CASE(timeout_socket_sendmsg)
{
    struct msghdr message = {.msg_iov = &(struct iovec){pattern, 1}, .msg_iovlen = 1};
    expect_socket_timeout(CALL(sendmsg, timing_out(unix_datagrams(), SO_SNDTIMEO), &message, 0));
}

CASE(timeout_socket_sendfile)
{
    int file = empty_file(), socket = timing_out(unix_stream(), SO_SNDTIMEO);
    EXPECT(pwrite(file, pattern, 1, 0), 1);
    /* Older kernels add a few pages to a socket that is too full for write. */
    fcntl(socket, F_SETFL, O_NONBLOCK);
    while (sendfile(socket, file, &(off_t){0}, 1) > 0)
        continue;
    fcntl(socket, F_SETFL, 0);
    expect_socket_timeout(CALL(sendfile, socket, file, NULL, 1));
}

CASE(timeout_socket_partial_recv)
{
    int socket = timing_out(unix_stream(), SO_RCVTIMEO);
    write_pattern(trial->far, 0, 100);
    EXPECT(CALL(recvfrom, socket, trial->buffer, SIZE, MSG_WAITALL, NULL, NULL), 100);
    expect_coarse_timeout(trial->delay);
}

CASE(timeout_socket_partial_write)
{
    set_timeout(unix_stream(), SO_SNDTIMEO);
    long written = CALL(write, trial->near, pattern, SIZE), arrived = drain(trial->far);
    EXPECT(written, arrived);
    expect_coarse_timeout(trial->delay);
}

static long connect_to_full_queue(int family)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    int listening = listener(family), client = keep(socket(family, SOCK_STREAM, 0));
    keep(client_of(listening));
    poll(&(struct pollfd){.fd = listening, .events = POLLIN}, 1, -1);
    getsockname(listening, (struct sockaddr *)&address, &size);
    set_timeout(client, SO_SNDTIMEO);
    return CALL(connect, client, &address, size);
}

CASE(timeout_connect_unix)
{
    expect_socket_timeout(connect_to_full_queue(AF_UNIX));
}

/* Made a second time, this call says EALREADY. */
CASE(timeout_connect_tcp)
{
    EXPECT(connect_to_full_queue(AF_INET), -EINPROGRESS);
    expect_coarse_timeout(trial->delay);
}

/* The kernel restarts this one by itself, but with the whole timeout. */
CASE(timeout_terminal_read)
{
    struct termios modes;
    tcgetattr(terminal(), &modes);
    modes.c_cc[VMIN] = 0;
    modes.c_cc[VTIME] = (delay_ms() + 99) / 100;
    tcsetattr(trial->near, TCSANOW, &modes);
    EXPECT(CALL(read, trial->near, trial->buffer, 1), 0);
    expect_coarse_timeout(modes.c_cc[VTIME] * 100 * MS);
}
