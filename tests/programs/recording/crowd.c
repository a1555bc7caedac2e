/* Starts threads in waves. Those of one wave all live at once: each works a little, and waits for
 * the others. Usage: crowd THREADS WAVES MICROSECONDS */
#include "workloads/truth.h"

#include <pthread.h>

static pthread_barrier_t everyone;
static uint64_t work_ns;

REAL void *member(void *unused)
{
    BURN_CPU(work_ns);
    pthread_barrier_wait(&everyone);
    return unused;
}

int main(int argc, char **argv)
{
    long count = argument(argc, argv, 1, 2000), waves = argument(argc, argv, 2, 1);
    work_ns = argument(argc, argv, 3, 1500) * 1000;
    pthread_t threads[count];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    pthread_barrier_init(&everyone, NULL, count);
    for (long wave = 0; wave < waves; wave++) {
        for (long i = 0; i < count; i++)
            if (pthread_create(&threads[i], &small, member, NULL))
                abort();
        for (long i = 0; i < count; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
