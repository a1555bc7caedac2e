/* Threads wait for locks that are never let go: one that is forgotten after it changed hands, and
 * two that are taken in opposite orders. */
#include "workloads/truth.h"

#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t forgotten = PTHREAD_MUTEX_INITIALIZER, left = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t right = PTHREAD_RWLOCK_INITIALIZER;
static _Atomic int started, holding;

REAL void *get_stuck(void *unused)
{
    started++;
    pthread_mutex_lock(&forgotten);
    pause();
    return unused;
}

REAL void *left_first(void *unused)
{
    pthread_mutex_lock(&left);
    for (holding++; holding < 2;)
        usleep(1000);
    started++;
    pthread_rwlock_rdlock(&right);
    return unused;
}

REAL void *right_first(void *unused)
{
    pthread_rwlock_wrlock(&right);
    for (holding++; holding < 2;)
        usleep(1000);
    started++;
    pthread_mutex_lock(&left);
    return unused;
}

int main(void)
{
    void *(*const jobs[])(void *) = {get_stuck, get_stuck, left_first, right_first};
    pthread_t thread;
    pthread_mutex_lock(&forgotten);
    for (int i = 0; i < 4; i++)
        pthread_create(&thread, NULL, jobs[i], NULL);
    while (started < 4)
        usleep(1000);
    usleep(50000);
    pthread_mutex_unlock(&forgotten);
    usleep(500000);
    return 0;
}
