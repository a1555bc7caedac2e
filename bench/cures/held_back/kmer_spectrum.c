// Counts the 14-base words of a genome. Slow: a table of 256 MB in small pages is hit at random.
#include "../common.h"
#include <sys/mman.h>

enum {
    BASES = 15000000,
    WORDS = 1 << 28
};

APART static long count_words(uint8_t *counts)
{
    uint64_t bases = 0;
    uint32_t word = 0;
    long repeats = 0;
    for (long i = 0; i < BASES; i++) {
        bases = i % 32 ? bases >> 2 : scramble(i + 1);
        word = (word << 2 | (bases & 3)) % WORDS;
        uint8_t before = counts[word]++; // cure: huge-pages, prefetch
        repeats += before != 0;          // cure: huge-pages, prefetch
    }
    return repeats;
}

int main(void)
{
    uint8_t *counts = mmap(NULL, WORDS, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (counts == MAP_FAILED)
        return 1;
#ifdef FIXED
    madvise(counts, WORDS, MADV_HUGEPAGE);
#endif
    printf("%ld repeats\n", count_words(counts));
    munmap(counts, WORDS);
    return 0;
}
