/* Each rating waits for its item's entry in a large table, though the next items are known. */
#include "../common.h"
#include <sys/mman.h>

enum {
    ITEMS = 1 << 24,
    RATINGS = 1 << 20,
    AHEAD = 12
};

APART static uint64_t score(const uint64_t *items, const uint32_t *rated)
{
    uint64_t total = 0;
    for (int i = 0; i < RATINGS; i++) {
#ifdef FIXED
        __builtin_prefetch(&items[rated[i + AHEAD]]);
#endif
        uint64_t features = items[rated[i]]; /* cure: prefetch */
        for (int round = 0; round < 8; round++)
            features = scramble(features + round); /* cure: prefetch */
        total += features >> 40;
    }
    return total;
}

int main(void)
{
    uint64_t *items = aligned_alloc(1 << 21, ITEMS * sizeof *items);
    uint32_t *rated = calloc(RATINGS + AHEAD, sizeof *rated);
    madvise(items, ITEMS * sizeof *items, MADV_HUGEPAGE);
    for (size_t i = 0; i < ITEMS; i++)
        items[i] = i * 31;
    uint64_t total = 0;
    for (int day = 0; day < 3; day++) {
        for (int i = 0; i < RATINGS; i++)
            rated[i] = scramble(day * RATINGS + i) % ITEMS;
        total += score(items, rated);
    }
    printf("%lu\n", total);
}
