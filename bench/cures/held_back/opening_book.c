/* A game's table of positions, probed at random, lies in 4 KiB pages. */
#include "../common.h"
#include <sys/mman.h>

enum {
    SLOTS = 1 << 23
};

APART static uint64_t play_out(uint64_t *table, uint64_t position)
{
    for (int ply = 0; ply < 40; ply++) {
        uint64_t *slot = &table[position % SLOTS];
        uint64_t visits = (*slot)++;                  // cure: huge-pages
        position = scramble(position + visits + ply); // cure: huge-pages
    }
    return position;
}

int main(void)
{
    size_t size = SLOTS * sizeof(uint64_t);
    uint64_t *table = aligned_alloc(2 << 20, size);
    if (!table)
        return 1;
#ifdef FIXED
    madvise(table, size, MADV_HUGEPAGE);
#endif
    memset(table, 1, size); // cure: huge-pages
    uint64_t position = 1;
    for (int game = 0; game < 100000; game++)
        position = play_out(table, position); // cure: huge-pages
    printf("%llu\n", (unsigned long long)position);
    free(table);
}
