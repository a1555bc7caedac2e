// Fingerprints are compared by a count of bits, in a build that may not use the instruction for it.
// fixed flags: -march=native
#include "../common.h"

APART static long count_near(const uint64_t *prints, int count)
{
    long near = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            near +=
                __builtin_popcountll(prints[i] ^ prints[j]) < 20; // cure: optimise-build, vectorise
    return near;
}

int main(void)
{
    int count = hidden(30000);
    uint64_t *prints = malloc(count * sizeof *prints);
    for (int i = 0; i < count; i++)
        prints[i] = scramble(i);
    printf("%ld\n", count_near(prints, count));
    free(prints);
}
