/* Works in a thread, a forked child and itself, while another thread waits. With an argument it
 * leaks 123 bytes. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

static __attribute__((noinline)) void *work(void *unused)
{
    for (volatile int i = 0; i < 20000000; i++)
        continue;
    return unused;
}

static void *wait_for_ever(void *unused)
{
    struct epoll_event event;
    for (int poller = epoll_create1(0);;)
        epoll_wait(poller, &event, 1, -1);
    return unused;
}

static void *leak(void *unused)
{
    static void *volatile lost;
    lost = malloc(123);
    lost = NULL;
    return lost ? unused : NULL;
}

int main(int count, char **arguments)
{
    int status = 0;
    if (!fork())
        exit(work(NULL) != NULL);
    wait(&status);
    printf("the child's status is %d\n", status);
    fflush(stdout);
    pthread_t waiter, worker;
    pthread_create(&waiter, NULL, wait_for_ever, NULL);
    pthread_create(&worker, NULL, count > 1 ? leak : work, arguments);
    pthread_join(worker, NULL);
    work(NULL);
}
