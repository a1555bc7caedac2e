/* Calls that block without a timeout until the peer acts. The kernel restarts most of them. */
#include "channels.h"

#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/uio.h>
#include <sys/wait.h>

static void read_a_byte(int descriptor)
{
    peer_start(peer_writes_a_byte);
    EXPECT(CALL(read, descriptor, trial->buffer, SIZE), 1);
}

CASE(wake_read_pipe)
{
    read_a_byte(pipe_from_peer());
}

CASE(wake_read_socket)
{
    read_a_byte(unix_stream());
}

CASE(wake_read_terminal)
{
    read_a_byte(terminal());
}

CASE(wake_read_before_timeout)
{
    struct timeval timeout = {.tv_sec = 100};
    setsockopt(unix_stream(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    read_a_byte(trial->near);
}

static void add_one(void)
{
    nap(trial->delay);
    eventfd_write(trial->far, 1);
}

CASE(wake_read_eventfd)
{
    trial->far = keep(eventfd(0, 0));
    peer_start(add_one);
    EXPECT(CALL(read, trial->far, trial->buffer, 8), 8);
}

static const char *path_of(int descriptor)
{
    static _Thread_local char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return path;
}

CASE(wake_read_inotify)
{
    static _Thread_local int watcher; /* closing one takes many milliseconds */
    watcher = watcher ? watcher : inotify_init();
    trial->far = keep(open(P_tmpdir, O_TMPFILE | O_RDWR, 0600));
    int watch = inotify_add_watch(watcher, path_of(trial->far), IN_MODIFY);
    peer_start(peer_writes_a_byte);
    EXPECT(CALL(read, watcher, trial->buffer, SIZE), sizeof(struct inotify_event));
    inotify_rm_watch(watcher, watch);
    drain(watcher);
}

CASE(wake_splice_from_pipe)
{
    int file = empty_file(), from = pipe_from_peer();
    peer_start(peer_writes_a_byte);
    EXPECT(CALL(splice, from, NULL, file, NULL, SIZE, 0), 1);
}

CASE(wake_tee)
{
    int to = pipe_to_peer(), from = pipe_from_peer();
    peer_start(peer_writes_a_byte);
    EXPECT(CALL(tee, from, to, SIZE, 0), 1);
}

static void make_room(void)
{
    nap(trial->delay);
    expect_pattern(trial->far, 0, 1 << 16);
}

CASE(wake_vmsplice)
{
    struct iovec piece = {pattern, 100};
    fill(pipe_to_peer());
    peer_start(make_room);
    EXPECT(CALL(vmsplice, trial->near, &piece, 1, 0), 100);
}

CASE(wake_epoll)
{
    int poller = keep(epoll_create1(0));
    struct epoll_event event = {.events = EPOLLIN, .data.u32 = 7}, got = {0};
    epoll_ctl(poller, EPOLL_CTL_ADD, pipe_from_peer(), &event);
    peer_start(peer_writes_a_byte);
    EXPECT(CALL(epoll_pwait, poller, &got, 1, -1, NULL, SIGSET_SIZE), 1);
    EXPECT(got.data.u32, 7);
}

static void connect_later(void)
{
    nap(trial->delay);
    close(client_of(trial->near));
}

CASE(wake_accept)
{
    trial->near = listener(AF_UNIX);
    peer_start(connect_later);
    keep(CALL(accept4, trial->near, NULL, NULL, 0));
}

static void wake_futex(void)
{
    nap(trial->delay);
    while (!trial->word && syscall(SYS_futex, &trial->word, FUTEX_WAKE_PRIVATE, 1) == 0)
        nap(20000);
}

CASE(wake_futex)
{
    peer_start(wake_futex);
    EXPECT(CALL(futex, &trial->word, FUTEX_WAIT_PRIVATE, 0, NULL), 0);
    trial->word = 1;
}

CASE(wake_wait4)
{
    int status = 0;
    pid_t child = fork_napper(trial->delay, 7);
    EXPECT(CALL(wait4, child, &status, 0, NULL), child);
    EXPECT(status, 7 << 8);
}

CASE(wake_waitid)
{
    siginfo_t information = {0};
    pid_t child = fork_napper(trial->delay, 7);
    EXPECT(CALL(waitid, P_PID, child, &information, WEXITED, NULL), 0);
    EXPECT(information.si_status, 7);
}

static void unlock_file(void)
{
    nap(trial->delay);
    trial->word = 1;
    flock(trial->far, LOCK_UN);
    fcntl(trial->far, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

CASE(wake_flock)
{
    trial->far = empty_file();
    int again = keep(open(path_of(trial->far), O_RDWR));
    flock(trial->far, LOCK_EX);
    peer_start(unlock_file);
    EXPECT(CALL(flock, again, LOCK_EX), 0);
    EXPECT(trial->word, 1);
}

CASE(wake_record_lock)
{
    struct flock lock = {.l_type = F_WRLCK};
    trial->far = empty_file();
    fcntl(trial->far, F_OFD_SETLK, &lock);
    peer_start(unlock_file);
    EXPECT(fcntl(trial->far, F_SETLKW, &lock), 0);
    EXPECT(trial->word, 1);
}

static void raise_semaphore(void)
{
    nap(trial->delay);
    semop(trial->far, &(struct sembuf){.sem_op = 1}, 1);
}

CASE(wake_semop)
{
    struct sembuf lower = {.sem_op = -1};
    trial->far = semget(IPC_PRIVATE, 1, 0600);
    peer_start(raise_semaphore);
#ifdef SYS_semop
    EXPECT(CALL(semop, trial->far, &lower, 1), 0);
#else
    EXPECT(semop(trial->far, &lower, 1), 0);
#endif
    peer_finish();
    EXPECT(semctl(trial->far, 0, GETVAL), 0);
    semctl(trial->far, 0, IPC_RMID);
}

struct message {
    long type;
    char text[1000];
};

static void send_message(void)
{
    struct message message = {.type = 1};
    nap(trial->delay);
    msgsnd(trial->far, &message, 10, 0);
}

CASE(wake_msgrcv)
{
    struct message message;
    trial->far = msgget(IPC_PRIVATE, 0600);
    peer_start(send_message);
    EXPECT(CALL(msgrcv, trial->far, &message, sizeof message.text, 0, 0), 10);
    msgctl(trial->far, IPC_RMID, NULL);
}

static void take_message(void)
{
    struct message message;
    nap(trial->delay);
    msgrcv(trial->far, &message, sizeof message.text, 0, 0);
}

CASE(wake_msgsnd)
{
    struct message message = {.type = 1};
    trial->far = msgget(IPC_PRIVATE, 0600);
    while (msgsnd(trial->far, &message, sizeof message.text, IPC_NOWAIT) == 0)
        continue;
    peer_start(take_message);
    EXPECT(CALL(msgsnd, trial->far, &message, sizeof message.text, 0), 0);
    msgctl(trial->far, IPC_RMID, NULL);
}

static void signal_later(void)
{
    nap(trial->delay);
    tgkill(getpid(), trial->tid, SIGUSR2);
}

/* Blocks SIGUSR2, has the peer send it, and returns the mask as it was. */
static sigset_t await_blocked_signal(sigset_t *blocked)
{
    sigset_t before;
    sigemptyset(blocked);
    sigaddset(blocked, SIGUSR2);
    sigprocmask(SIG_BLOCK, blocked, &before);
    peer_start(signal_later);
    return before;
}

static void expect_still_blocked(const sigset_t *before)
{
    sigset_t after;
    sigprocmask(SIG_SETMASK, before, &after);
    EXPECT(sigismember(&after, SIGUSR2), 1);
}

CASE(wake_sigwaitinfo)
{
    sigset_t blocked, before = await_blocked_signal(&blocked);
    EXPECT(CALL(rt_sigtimedwait, &blocked, NULL, NULL, SIGSET_SIZE), SIGUSR2);
    expect_still_blocked(&before);
}

CASE(wake_sigsuspend)
{
    sigset_t blocked, before = await_blocked_signal(&blocked);
    EXPECT(CALL(rt_sigsuspend, &before, SIGSET_SIZE), -EINTR);
    EXPECT(trial->handled, 1);
    expect_still_blocked(&before);
}

CASE(wake_epoll_by_unmasked_signal)
{
    int poller = keep(epoll_create1(0));
    sigset_t blocked, before = await_blocked_signal(&blocked);
    EXPECT(CALL(epoll_pwait, poller, trial->buffer, 1, 100000, &before, SIGSET_SIZE), -EINTR);
    EXPECT(trial->handled, 1);
    expect_still_blocked(&before);
}
