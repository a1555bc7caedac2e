/* Works below a large frame, while other threads wait in calls that any signal would end. It prints
 * its pid, and when its input ends, how many of those calls failed or ended before their time. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "workloads/truth.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

enum {
    LARGE_FRAME = 200000,
};

static _Atomic int failures;

static void *wait_again_and_again(void *milliseconds)
{
    int timeout = *(int *)milliseconds;
    struct epoll_event event;
    for (int poller = epoll_create1(0);;) {
        uint64_t start = wall_ns();
        failures += epoll_wait(poller, &event, 1, timeout) != 0 ||
                    wall_ns() - start < (uint64_t)timeout * MS;
    }
    return NULL;
}

REAL static void work_deep(void)
{
    volatile char frame[LARGE_FRAME];
    for (int i = 0; i < 10 * LARGE_FRAME; i++)
        frame[i % LARGE_FRAME] = 1;
    (void)frame[0];
}

int main(void)
{
    static int timeouts[] = {-1, 20, 1000000};
    /* A signal that the first thread blocks, as while it starts another, gets in even alone. */
    for (size_t i = 0; i < sizeof timeouts / sizeof *timeouts; i++)
        pthread_create(&(pthread_t){0}, NULL, wait_again_and_again, &timeouts[i]);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* or Yama would keep dwell from attaching */
    printf("%d\n", getpid());
    fflush(stdout);
    while (!poll(&(struct pollfd){0, POLLIN, 0}, 1, 0))
        work_deep();
    printf("%d\n", failures);
}
