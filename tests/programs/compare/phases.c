/* A serial phase, a parallel one whose loop can be vectorised, and a sleep. Prints ANSWER. */
#include "workloads/truth.h"

#include <pthread.h>
#include <unistd.h>

#ifndef ANSWER
#define ANSWER 42
#endif

enum {
    SIZE = 4096,
    MOST_THREADS = 8
};

static long threads;

REAL void serial(void)
{
    SPIN(60000000);
}

REAL void scale(int *restrict to, const int *restrict from)
{
    for (int i = 0; i < SIZE; i++) /* the hot loop */
        to[i] = 3 * from[i] + i;
}

static void *parallel(void *unused)
{
    int to[SIZE], from[SIZE] = {0};
    for (long round = 20000 / threads; round > 0; round--)
        scale(to, from);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t workers[MOST_THREADS];
    threads = argument(argc, argv, 1, 1);
    serial();
    for (long i = 0; i < threads; i++)
        pthread_create(&workers[i], NULL, parallel, NULL);
    for (long i = 0; i < threads; i++)
        pthread_join(workers[i], NULL);
    usleep(30000);
    printf("%d\n", ANSWER);
    return 0;
}
