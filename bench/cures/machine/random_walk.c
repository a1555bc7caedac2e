/* Each step through a large table depends on the one before. */
#include "common.h"

#include <sys/mman.h>

enum {
    SLOTS = 1 << 25
};

APART uint64_t walk(const uint64_t *table, uint64_t at, size_t steps)
{
    while (steps--)
        at = table[(at + steps) % SLOTS]; /* cure: huge-pages */
    return at;
}

int main(void)
{
    uint64_t *table = aligned_alloc(2 << 20, SLOTS * sizeof *table);
#ifdef FIXED
    madvise(table, SLOTS * sizeof *table, MADV_HUGEPAGE);
#endif
    for (size_t i = 0; i < SLOTS; i++)
        table[i] = i * UINT64_C(0x9e3779b97f4a7c15) >> 7;
    printf("%lu\n", walk(table, 1, hidden(5000000)));
}
