/* Leaks in a thread, and has another still running at the exit. Truth: calls by "caller>callee". */
#include "count/many_pairs.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *volatile kept;

static void *leaks(void *unused)
{
    many_pairs();
    kept = malloc(77);
    kept = NULL;
    return unused;
}

static void *waits(void *unused)
{
    pause();
    return unused;
}

int main(void)
{
    pthread_t waiter, leaker;
    pthread_create(&waiter, NULL, waits, NULL);
    pthread_create(&leaker, NULL, leaks, NULL);
    pthread_join(leaker, NULL);
    many_pairs();
    truth("many_pairs>leaf", 2 * PAIRS);
    return fflush(stdout);
}
