/* Starts many threads, of which the last executes the program again, over and over until its input
 * ends. With an argument, the threads work below a large frame. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "workloads/truth.h"

#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

static char **command;

REAL static void *work_deep(void *unused)
{
    volatile char room[200 << 10];
    for (room[0] = 0; !room[0];)
        SPIN(100000);
    return unused;
}

static void *rest(void *unused)
{
    pause();
    return unused;
}

static void *execute(void *unused)
{
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, command[1] ? 60 : 3))
        exit(0);
    execv(command[0], command);
    exit(1);
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    command = arguments;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* or Yama would keep dwell from attaching */
    for (int i = 0; i < (count > 1 ? 6 : 100); i++)
        pthread_create(&thread, NULL, count > 1 ? work_deep : rest, NULL);
    pthread_create(&thread, NULL, execute, NULL);
    pthread_join(thread, NULL);
}
