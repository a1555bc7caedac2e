/* Two threads count in neighbouring atomic words. */
#include "../common.h"

#include <pthread.h>

static _Alignas(128) struct {
#ifdef FIXED
    _Alignas(128)
#endif
        uint64_t events;
} tallies[2];

APART void *count(void *events)
{
    for (int i = 0; i < 25000000; i++)
        __atomic_fetch_add((uint64_t *)events, 1, __ATOMIC_RELAXED); /* cure: pad-shared */
    return NULL;
}

int main(void)
{
    pthread_t other;
    pthread_create(&other, NULL, count, &tallies[1].events);
    count(&tallies[0].events);
    pthread_join(other, NULL);
    printf("%lu\n", tallies[0].events + tallies[1].events);
}
