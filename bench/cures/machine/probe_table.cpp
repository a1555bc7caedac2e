/* Looks keys up in a large open table. What each look-up finds decides a branch. */
#include "common.h"

#include <vector>

constexpr size_t slots = 1 << 23;

APART uint64_t count_present(const std::vector<uint64_t> &table, uint64_t first, size_t count)
{
    uint64_t found = 0;
    for (uint64_t key = first; key < first + count; key++) {
#ifdef FIXED
        __builtin_prefetch(&table[scramble(key + 12) % slots]);
#endif
        size_t at = scramble(key) % slots;
        while (table[at] && table[at] != ~key) // cure: prefetch
            at = (at + 1) % slots;
        found += table[at] != 0;
    }
    return found;
}

int main()
{
    std::vector<uint64_t> table(slots);
    for (size_t i = 0; i < slots; i++)
        table[i] = scramble(i) & 1 ? ~i : 0;
    uint64_t total = 0;
    for (size_t round = 0; round < 8; round++)
        total += count_present(table, round << 20, hidden(1 << 20));
    printf("%lu\n", total);
}
