/* Two threads keep the lock of the job list until they have finished the job that they took. */
#include "../common.h"
#include <pthread.h>

enum {
    JOBS = 1500
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int next_job;
static uint64_t results[JOBS];

APART static uint64_t stretch_key(uint64_t key)
{
    for (int round = 0; round < 90000; round++)
        key = scramble(key + round);
    return key;
}

static void *work(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&lock); /* cure: shorten-lock */
        int job = next_job++;
#ifdef FIXED
        pthread_mutex_unlock(&lock);
#endif
        if (job < JOBS)
            results[job] = stretch_key(job); /* cure: shorten-lock */
#ifndef FIXED
        pthread_mutex_unlock(&lock); /* cure: shorten-lock */
#endif
        if (job >= JOBS)
            return unused;
    }
}

int main(void)
{
    pthread_t workers[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&workers[i], NULL, work, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i], NULL);
    uint64_t total = 0;
    for (int job = 0; job < JOBS; job++)
        total += results[job];
    printf("%lu\n", total);
}
