/* The worker inherits a full signal mask; main only waits, and does not retry on EINTR. */
#include "../burn.h"
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
static int done[2];
KEEP void masked_work(void)
{
    BURN(500);
}
static void *worker_main(void *arg)
{
    pthread_setname_np(pthread_self(), "io; pool 1");
    masked_work();
    close(done[1]);
    return 0;
}
int main(void)
{
    sigset_t all, old;
    pthread_t t;
    if (pipe(done))
        return 2;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pthread_create(&t, 0, worker_main, 0);
    pthread_sigmask(SIG_SETMASK, &old, 0);
    int failed = poll(&(struct pollfd){.fd = done[0], .events = POLLIN}, 1, -1) < 0;
    if (failed)
        perror("poll");
    pthread_join(t, 0);
    return failed;
}
