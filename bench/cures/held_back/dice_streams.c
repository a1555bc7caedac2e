// Each thread reports its progress in a counter of its own, but the counters share a cache line.
#include "../common.h"
#include <pthread.h>
#include <stdatomic.h>

enum {
    WORKERS = 2,
    THROWS = 45000000
};

struct player {
#ifdef FIXED
    _Alignas(128) atomic_long done;
#else
    atomic_long done;
#endif
    uint64_t seed;
    long sevens;
};

static _Alignas(128) struct player players[WORKERS];

static unsigned roll(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1;
    return 1 + (unsigned)((*state >> 32) * 6 >> 32);
}

static void *play(void *argument)
{
    struct player *me = argument;
    uint64_t state = me->seed;
    long sevens = 0;
    for (int i = 0; i < THROWS; i++) { // cure: pad-shared
        unsigned first = roll(&state);
        sevens += first + roll(&state) == 7;
        atomic_fetch_add(&me->done, 1); // cure: pad-shared, batch-calls
    }
    me->sevens = sevens;
    return NULL;
}

int main(void)
{
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        players[i].seed = scramble(i + 1);
        if (pthread_create(&threads[i], NULL, play, &players[i]))
            return 1;
    }
    long sevens = 0, done = 0;
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(threads[i], NULL);
        sevens += players[i].sevens;
        done += players[i].done;
    }
    printf("%ld sevens in %ld throws\n", sevens, done);
    return 0;
}
