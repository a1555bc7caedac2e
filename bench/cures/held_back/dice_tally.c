// Rolls dice in two threads. Slow: their progress counters lie in one cache line.
// flags: -pthread
#include "../common.h"
#include <pthread.h>
#include <stdatomic.h>

enum {
    ROLLS = 60000000
};

struct worker {
#ifdef FIXED
    _Alignas(128) atomic_long pips;
#else
    atomic_long pips;
#endif
    uint64_t seed;
};

static _Alignas(128) struct worker workers[2];

static void *roll(void *argument)
{
    struct worker *self = argument;
    uint64_t seed = self->seed;
    for (long i = 0; i < ROLLS; i++) { // cure: pad-shared, batch-calls
        long face = 1 + ((scramble(seed + i) >> 32) * 6 >> 32);
        atomic_fetch_add(&self->pips, face); // cure: pad-shared, batch-calls
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        workers[i].seed = scramble(i + 1);
        if (pthread_create(&threads[i], NULL, roll, &workers[i]))
            return 1;
    }
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("mean %.5f\n", (double)(workers[0].pips + workers[1].pips) / (2.0 * ROLLS));
    return 0;
}
