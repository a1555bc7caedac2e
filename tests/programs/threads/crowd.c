/* Two thousand threads start together and queue for one lock. */
#include "workloads/truth.h"

#include <pthread.h>
#include <unistd.h>

enum {
    THREADS = 2000
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t start;

REAL void *take_turns(void *unused)
{
    pthread_barrier_wait(&start);
    for (int round = 0; round < 100; round++) {
        pthread_mutex_lock(&turn);
        if (round == 0)
            usleep(100);
        pthread_mutex_unlock(&turn);
    }
    return unused;
}

int main(void)
{
    static pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, take_turns, NULL) != 0)
            abort();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    truth("threads", THREADS);
    return 0;
}
