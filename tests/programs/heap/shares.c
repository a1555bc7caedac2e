/* Allocates about as many megabytes as its argument says: 60% in small blocks, 30% in middling ones
 * and 10% in large ones. One in sixteen of each is kept. */
#include <stdio.h>
#include <stdlib.h>

static void *volatile kept;

#define SITE(name, size)                                                                           \
    __attribute__((noipa)) static void name(long bytes)                                            \
    {                                                                                              \
        static long calls;                                                                         \
        for (long i = 0; i < bytes / (size); i++) {                                                \
            kept = malloc(size);                                                                   \
            if (calls++ % 16)                                                                      \
                free(kept);                                                                        \
        }                                                                                          \
    }

SITE(small, 200)
SITE(middling, 3000)
SITE(large, 100000)

int main(int count, char **words)
{
    long rounds = count > 1 ? atol(words[1]) : 100;
    for (long round = 0; round < rounds; round++) {
        small(600000);
        middling(300000);
        large(100000);
    }
    printf("truth small %ld\ntruth middling %ld\ntruth large %ld\n", rounds * 600000,
           rounds * 300000, rounds * 100000);
}
