/* A thread waits for a lock that is never let go. */
#include "workloads/truth.h"

#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t forgotten = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int has_started;

REAL void *get_stuck(void *unused)
{
    has_started = 1;
    pthread_mutex_lock(&forgotten);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_mutex_lock(&forgotten);
    pthread_create(&thread, NULL, get_stuck, NULL);
    while (!has_started)
        usleep(1000);
    usleep(500000);
    return 0;
}
