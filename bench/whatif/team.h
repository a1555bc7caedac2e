/* Runs a function in several threads, each with its number, and joins them. */
#pragma once

#include <pthread.h>

static void run_team(long count, void *(*function)(void *))
{
    pthread_t threads[16];
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, function, (void *)i);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
