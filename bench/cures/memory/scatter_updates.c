/* Updates random words of a large table, as many at once as the core can. */
#include "../common.h"

#include <sys/mman.h>

enum {
    SLOTS = 1 << 26
};

APART void update(uint64_t *table, size_t count)
{
    for (uint64_t state = 1; count--;) {
        state = state * 6364136223846793005 + 1442695040888963407;
        table[state >> 38] ^= state; /* cure: huge-pages */
    }
}

int main(void)
{
    uint64_t *table = aligned_alloc(2 << 20, SLOTS * sizeof *table);
#ifdef FIXED
    madvise(table, SLOTS * sizeof *table, MADV_HUGEPAGE);
#endif
    memset(table, 1, SLOTS * sizeof *table); /* cure: huge-pages */
    update(table, hidden(40000000));
    printf("%lu\n", table[9]);
}
