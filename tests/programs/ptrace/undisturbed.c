/* Does what a tracer is apt to disturb, and counts each disturbance. With `deep`, it does so
 * below more stack than perf copies. Usage: undisturbed SCENE [deep] */
#define _GNU_SOURCE
#include "workloads/truth.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static int faults;
static char **arguments;

#define EXPECT(condition)                                                                          \
    ((condition) ? 0 : (faults++, printf("line %d: %s (%m)\n", __LINE__, #condition)))

REAL void compute(uint64_t span)
{
    uint64_t end = wall_ns() + span;
    while (wall_ns() < end)
        continue;
}

static void *wait_in_turn(void *unused)
{
    int events = epoll_create1(0), pair[2];
    struct epoll_event event;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 100}, sizeof(struct timeval));
    for (int turn = 0; turn < 300; turn++) {
        compute(30000);
        EXPECT(epoll_wait(events, &event, 1, 1) == 0);
        for (int i = 0; i < 10; i++)
            EXPECT(sigtimedwait(&set, NULL, &(struct timespec){0, 1000}) < 0 && errno == EAGAIN);
        EXPECT(nanosleep(&(struct timespec){0, 1000}, NULL) == 0);
        if (turn % 10 == 0)
            EXPECT(recv(pair[0], &event, 1, 0) < 0 && errno == EAGAIN);
    }
    return unused;
}

static void calls(void)
{
    pthread_t other;
    pthread_create(&other, NULL, wait_in_turn, NULL);
    wait_in_turn(NULL);
    pthread_join(other, NULL);
}

/* A traced thread is woken even by signals that it ignores. */
static void ignored(void)
{
    signal(SIGUSR1, SIG_IGN);
    pid_t parent = getpid(), child = fork();
    if (child < 0)
        abort();
    while (child == 0 && getppid() == parent) {
        kill(parent, SIGWINCH);
        usleep(5000);
        kill(parent, SIGUSR1);
        usleep(5000);
    }
    if (child == 0)
        _exit(0);
    struct epoll_event event;
    uint64_t start = wall_ns();
    EXPECT(epoll_wait(epoll_create1(0), &event, 1, 200) == 0);
    EXPECT(wall_ns() - start >= 199 * MS);
    EXPECT(poll(NULL, 0, 50) == 0);
    kill(child, SIGKILL);
    EXPECT(waitpid(child, NULL, 0) == child);
}

static void transfers(void)
{
    enum {
        SIZE = 8 << 20,
        TURNS = 10
    };
    unsigned char *bytes = malloc(SIZE);
    int ends[2], random = open("/dev/urandom", O_RDONLY), status;
    EXPECT(read(random, bytes, SIZE) == SIZE);
    for (int i = 0; i < SIZE; i++)
        bytes[i] = (unsigned char)(i % 251);
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    if (fork() == 0) {
        unsigned char *got = malloc(SIZE);
        for (int turn = 0; turn < 2 * TURNS; turn++)
            EXPECT(recv(ends[0], got, SIZE, MSG_WAITALL) == SIZE && !memcmp(got, bytes, SIZE));
        exit(faults);
    }
    close(ends[0]);
    for (int turn = 0; turn < TURNS; turn++) {
        struct iovec halves[] = {{bytes, SIZE / 2}, {bytes + SIZE / 2, SIZE / 2}};
        EXPECT(write(ends[1], bytes, SIZE) == SIZE);
        EXPECT(writev(ends[1], halves, 2) == SIZE);
    }
    close(ends[1]);
    EXPECT(wait(&status) > 0 && status == 0);
}

static volatile int received, sender;

static void note(int signal, siginfo_t *information, void *context)
{
    received += signal == SIGRTMIN ? information->si_value.sival_int : 1;
    sender = information->si_pid;
    (void)context;
}

static void signals(void)
{
    struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO};
    struct epoll_event event;
    sigaction(SIGRTMIN, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    for (int i = 1; i <= 500; i++) {
        compute(100000);
        sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = i});
        raise(SIGTRAP);
    }
    EXPECT(received == 500 * 501 / 2 + 500 && sender == getpid());
    ualarm(20000, 20000);
    EXPECT(epoll_wait(epoll_create1(0), &event, 1, 20000) < 0 && errno == EINTR);
    ualarm(0, 0);
}

static void job_control(void)
{
    volatile unsigned *progress =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child < 0)
        abort();
    if (child == 0)
        for (;;)
            ++*progress;
    for (int turn = 0, status; turn < 5; turn++) {
        for (unsigned before = *progress; *progress == before;)
            usleep(1000);
        kill(child, SIGSTOP);
        EXPECT(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
        unsigned stopped_at = *progress;
        usleep(20000);
        EXPECT(*progress == stopped_at);
        kill(child, SIGCONT);
        EXPECT(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
    }
    int status;
    kill(child, SIGTERM);
    EXPECT(wait(&status) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
}

static void tidy_up_and_stop(int signal)
{
    compute(5 * MS);
    (void)!write(STDOUT_FILENO, "tidy\n", 5);
    raise(SIGSTOP);
    received = signal;
}

/* As an editor does on Ctrl-Z. */
static void suspends(void)
{
    signal(SIGTSTP, tidy_up_and_stop);
    printf("%d\n", getpid());
    fflush(stdout);
    while (!received)
        compute(MS);
}

static void *exec_again(void *unused)
{
    compute(30 * MS);
    execl(arguments[0], arguments[0], "after-exec", NULL);
    return unused;
}

static void exec_from_thread(void)
{
    pthread_t other;
    pthread_create(&other, NULL, exec_again, NULL);
    compute(60000 * MS);
}

REAL void burn(uint64_t span)
{
    for (uint64_t end = cpu_ns() + span; cpu_ns() < end;)
        SPIN(20000);
}

REAL void after_exec(void)
{
    burn(100 * MS);
    exit(7);
}

REAL void *outlive(void *unused)
{
    burn(100 * MS);
    exit(9);
    return unused;
}

static void leader_exits(void)
{
    pthread_t other;
    pthread_create(&other, NULL, outlive, NULL);
    pthread_exit(NULL);
}

REAL void *crowd_member(void *unused)
{
    burn(8 * MS);
    return unused;
}

static void crowd(void)
{
    pthread_t members[100];
    for (int i = 0; i < 100; i++)
        pthread_create(&members[i], NULL, crowd_member, NULL);
    for (int i = 0; i < 100; i++)
        pthread_join(members[i], NULL);
}

/* Says when it is ready, and serves until its input ends. */
REAL void serve(void)
{
    int events = epoll_create1(0), ready;
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(events, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    printf("%d\n", getpid());
    fflush(stdout);
    do {
        burn(MS);
        ready = epoll_wait(events, &event, 1, 1);
        EXPECT(ready >= 0);
    } while (ready <= 0);
}

REAL void play_deep(void (*play)(void))
{
    volatile char room[200 << 10];
    room[0] = 0;
    burn(100 * MS);
    play();
    (void)room[0];
}

int main(int count, char **given)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"calls", calls},           {"ignored", ignored},     {"transfers", transfers},
                  {"signals", signals},       {"jobs", job_control},    {"exec", exec_from_thread},
                  {"after-exec", after_exec}, {"leader", leader_exits}, {"crowd", crowd},
                  {"serve", serve},           {"suspends", suspends}};
    arguments = given;
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (!strcmp(scenes[i].name, given[1])) {
            count > 2 ? play_deep(scenes[i].play) : scenes[i].play();
            printf("%d faults\n", faults);
            return faults != 0;
        }
    return 2;
}
