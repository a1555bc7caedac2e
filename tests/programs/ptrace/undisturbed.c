/* Does what a tracer is apt to disturb, and counts each disturbance. With `deep`, it does so
 * below more stack than perf copies. Usage: undisturbed SCENE [deep] */
#define _GNU_SOURCE
#include "workloads/truth.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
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
    } scenes[] = {{"signals", signals},       {"jobs", job_control},    {"exec", exec_from_thread},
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
