// The main thread polls for each result with a sleep.
#include "../common.h"
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

static sem_t asked, answered;
static atomic_int done;

static uint64_t result;

static void *serve(void *unused)
{
    for (;;) {
        sem_wait(&asked);
        for (int i = 0; i < 300000; i++)
            result = scramble(result + i);
        done = 1;
        sem_post(&answered);
    }
}

int main(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, serve, NULL);
    for (int job = 0; job < 120; job++) {
        done = 0;
        sem_post(&asked);
#ifdef FIXED
        sem_wait(&answered);
#else
        while (!done)
            usleep(5000); // cure: overlap-wait
#endif
    }
    printf("%lu\n", result);
}
