/* Four threads that wait for one mutex thousands of times a second. */
#include <pthread.h>

enum {
    THREADS = 4,
    ROUNDS = 10000,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void compute(unsigned steps)
{
    for (volatile unsigned step = 0; step < steps; step++) {
    }
}

static void *worker(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        compute(10000);
        pthread_mutex_lock(&lock);
        compute(30000);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
