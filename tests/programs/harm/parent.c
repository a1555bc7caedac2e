/* Works below a large frame while its children end, each with a SIGCHLD that it ignores. Prints how
 * often that made another thread's epoll_wait fail. */
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pthread.h>

enum {
    CHILDREN = 300,
    LARGE_FRAME = 200000,
};

static _Atomic int failures;

static void *wait_for_ever(void *unused)
{
    struct epoll_event event;
    for (int poller = epoll_create1(0);;)
        failures += epoll_wait(poller, &event, 1, -1) < 0;
    return unused;
}

static __attribute__((noinline)) void work_deep(void)
{
    volatile char frame[LARGE_FRAME];
    for (int i = 0; i < 10 * LARGE_FRAME; i++)
        frame[i % LARGE_FRAME] = 1;
}

int main(void)
{
    pthread_t waiter;
    pthread_create(&waiter, NULL, wait_for_ever, NULL);
    for (int i = 0; i < CHILDREN; i++)
        if (!fork())
            _exit(usleep(100000 + 2000 * i));
    for (int ended = 0; ended < CHILDREN; work_deep())
        while (waitpid(-1, NULL, WNOHANG) > 0)
            ended++;
    printf("%d\n", failures);
}
