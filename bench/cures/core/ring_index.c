/* Wraps an index with a remainder, though the size is a power of two. */
#include "../common.h"

APART uint64_t replay(const uint32_t *ring, size_t size, const uint64_t *positions, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
#ifdef FIXED
        sum += ring[positions[i] & (size - 1)];
#else
        sum += ring[positions[i] % size]; /* cure: avoid-division */
#endif
    return sum;
}

int main(void)
{
    static uint32_t ring[1024];
    static uint64_t positions[2048];
    for (size_t i = 0; i < 2048; i++)
        ring[i / 2] = (uint32_t)i, positions[i] = scramble(i) >> 24;
    uint64_t total = 0;
    for (int round = 0; round < 100000; round++)
        total += replay(ring, hidden(1024), positions, hidden(2048));
    printf("%lu\n", total);
}
