/* Starts crowds of threads that block at once, so nothing runs if the tracer overlooks a stop. */
#include <pthread.h>

enum {
    CROWDS = 200,
    THREADS = 16
};

static pthread_barrier_t all_here;

static void *arrive(void *nothing)
{
    pthread_barrier_wait(&all_here);
    return nothing;
}

int main(void)
{
    pthread_barrier_init(&all_here, NULL, THREADS);
    for (int crowd = 0; crowd < CROWDS; crowd++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++) {
            pthread_create(&threads[i], NULL, arrive, NULL);
            /* So that the next birth comes at any point of the tracer's work on this one. */
            for (volatile int spin = 0; spin < 1000 * (crowd % 100); spin++)
                continue;
        }
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
