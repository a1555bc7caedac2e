// The 16-letter words of a genome go into a large hash set, and each probe waits for memory.
#include "../common.h"

enum {
    BASES = 6000000,
    SLOTS = 1 << 23,
    AHEAD = 16,
    PASSES = 2
};

static int add(uint64_t *set, uint32_t word)
{
    uint64_t key = (uint64_t)word + 1;
    size_t slot = scramble(word) % SLOTS;
    while (set[slot] != key) { // cure: prefetch, huge-pages
        if (!set[slot]) {      // cure: prefetch, huge-pages
            set[slot] = key;
            return 1;
        }
        slot = (slot + 1) % SLOTS;
    }
    return 0;
}

int main(void)
{
    static uint32_t words[BASES + AHEAD];
    uint32_t word = 0;
    for (size_t i = 0; i < BASES; i++) {
        word = word << 2 | (scramble(i) & 3);
        words[i] = word;
    }
    uint64_t *set = malloc(SLOTS * sizeof *set);
    if (!set)
        return 1;
    memset(set, 0, hidden(SLOTS) * sizeof *set);
    size_t distinct = 0;
    for (int pass = 0; pass < PASSES; pass++)
        for (size_t i = 0; i < BASES; i++) {
#ifdef FIXED
            __builtin_prefetch(&set[scramble(words[i + AHEAD]) % SLOTS]);
#endif
            distinct += add(set, words[i]); // cure: prefetch, huge-pages
        }
    printf("%zu distinct words\n", distinct);
    free(set);
    return 0;
}
