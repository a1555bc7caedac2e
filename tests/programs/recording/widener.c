/* Starts on one CPU, and moves to another. There it at once starts threads and a process, which all
 * work. Truth: CPU microseconds. Usage: widener CPU MS */
#define _GNU_SOURCE
#include "workloads/truth.h"

#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4
};

static uint64_t span;

REAL void at_home(void)
{
    BURN_CPU(span);
}

REAL void moved(void)
{
    BURN_CPU(span);
}

REAL void in_child(void)
{
    BURN_CPU(span);
}

REAL void *in_thread(void *unused)
{
    BURN_CPU(span / THREADS);
    return unused;
}

int main(int argc, char **argv)
{
    span = argument(argc, argv, 2, 200) * MS;
    at_home();
    cpu_set_t other;
    CPU_ZERO(&other);
    CPU_SET(argument(argc, argv, 1, 1), &other);
    if (sched_setaffinity(0, sizeof other, &other))
        abort();
    if (!fork()) {
        in_child();
        _exit(0);
    }
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, in_thread, NULL))
            abort();
    moved();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    wait(NULL);
    truth("each", span / 1e3);
    return 0;
}
