/* Forks, executes, starts threads, loads a library and takes signals, round after round, and checks
 * each result. It prints its pid and "ready", answers each byte of input with "alive" after a whole
 * round, and prints "right" when its input ends. Whatever goes wrong is printed too, and "cut"
 * for a call that ended as it would after SIGSTOP and SIGCONT.
 *
 * Usage: family [deep], where `deep` runs it below more stack than a perf sample holds. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "workloads/truth.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(got, wanted) expect(#got, got, wanted)

enum {
    CHILD_STATUS = 7,
    TRANSFER = 1 << 18,
};

static char *child_command[] = {NULL, "child", NULL};
static _Atomic int faults;
static volatile sig_atomic_t signals_handled;

static void expect(const char *what, long got, long wanted)
{
    if (got != wanted && faults++ < 3)
        dprintf(STDOUT_FILENO, "%s is %ld, not %ld (%m)\n", what, got, wanted);
}

REAL static long fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void *compute(void *result)
{
    EXPECT(fibonacci(23), 28657);
    return result;
}

static void *compute_then_execute(void *unused)
{
    compute(NULL);
    execv(child_command[0], child_command);
    return unused;
}

static int status_of(pid_t child)
{
    int status = -1;
    EXPECT(waitpid(child, &status, 0), child);
    return status;
}

static void make_processes(unsigned round)
{
    pid_t parent = getpid(), forked = fork(), spawned = 0;
    if (getpid() != parent) {
        pthread_t thread;
        EXPECT(forked, 0);
        if (round % 3 == 0)
            compute_then_execute(NULL);
        if (round % 3 == 1 && pthread_create(&thread, NULL, compute_then_execute, NULL) == 0)
            pthread_join(thread, NULL);
        compute(NULL);
        _exit(CHILD_STATUS);
    }
    EXPECT(posix_spawn(&spawned, child_command[0], NULL, NULL, child_command, environ), 0);
    compute(NULL);
    int forked_status = status_of(forked), spawned_status = status_of(spawned);
    EXPECT(forked_status, CHILD_STATUS << 8);
    EXPECT(spawned_status, CHILD_STATUS << 8);
}

static void *read_all(void *descriptor)
{
    char piece[1 << 14];
    long total = 0;
    for (long got; (got = read(*(int *)descriptor, piece, sizeof piece)) > 0;)
        total += got;
    EXPECT(total, TRANSFER);
    return compute(descriptor);
}

static void make_thread(void)
{
    static char bytes[TRANSFER];
    int ends[2] = {-1, -1};
    pthread_t reader;
    void *result = NULL;
    EXPECT(pipe(ends), 0);
    EXPECT(pthread_create(&reader, NULL, read_all, ends), 0);
    long written = write(ends[1], bytes, TRANSFER);
    if (written > 0 && written < TRANSFER) {
        dprintf(STDOUT_FILENO, "cut\n");
        written += write(ends[1], bytes, TRANSFER - written);
    }
    EXPECT(written, TRANSFER);
    close(ends[1]);
    EXPECT(pthread_join(reader, &result), 0);
    EXPECT(result == ends, 1);
    close(ends[0]);
}

static void load_library(void)
{
    void *library = dlopen("libm.so.6", RTLD_NOW);
    double (*root)(double) = dlsym(library, "cbrt");
    EXPECT(root(8) == 2, 1);
    dlclose(library);
}

static void count_signal(int signal)
{
    signals_handled += signal == SIGUSR1;
}

static void take_signal(void)
{
    sigset_t mask;
    signals_handled = 0;
    raise(SIGUSR1);
    EXPECT(signals_handled, 1);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int signal = 1; signal <= SIGRTMAX; signal++)
        EXPECT(sigismember(&mask, signal), signal == SIGTSTP);
}

static void play_round(void)
{
    static unsigned round;
    make_processes(round++);
    make_thread();
    load_library();
    take_signal();
}

static void serve(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    dprintf(STDOUT_FILENO, "%d ready\n", getpid());
    for (char byte;;) {
        int inputs = epoll_wait(poller, &event, 1, 1);
        if (inputs < 0 && errno == EINTR)
            dprintf(STDOUT_FILENO, "cut\n");
        else
            EXPECT(inputs >= 0, 1);
        if (inputs > 0 && read(STDIN_FILENO, &byte, 1) != 1)
            return;
        play_round();
        if (inputs > 0)
            dprintf(STDOUT_FILENO, "alive\n");
    }
}

REAL static void serve_deep(void)
{
    volatile char room[200 << 10];
    room[0] = 0;
    BURN_CPU(10 * MS);
    serve();
    (void)room[0];
}

int main(int count, char **arguments)
{
    if (count > 1 && !strcmp(arguments[1], "child"))
        return compute(NULL), CHILD_STATUS;
    child_command[0] = arguments[0];
    signal(SIGUSR1, count_signal);
    sigset_t ctrl_z; /* is for dwell alone */
    sigemptyset(&ctrl_z);
    sigaddset(&ctrl_z, SIGTSTP);
    sigprocmask(SIG_SETMASK, &ctrl_z, NULL);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* or Yama would keep dwell from attaching */
    count > 1 ? serve_deep() : serve();
    dprintf(STDOUT_FILENO, faults ? "wrong\n" : "right\n");
    return faults != 0;
}
