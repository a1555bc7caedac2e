/* Binary searches for random keys in a table that fits the caches. */
#include "../common.h"

#include <vector>

APART size_t place_all(const std::vector<int> &table, const std::vector<int> &keys)
{
    size_t sum = 0;
    for (int key : keys) {
        size_t low = 0;
        for (size_t half = table.size() / 2; half; half /= 2) {
#ifdef FIXED
            low += half & -static_cast<size_t>(table[low + half] <= key);
#else
            if (table[low + half] <= key) { // cure: remove-branch
                low += half;
                __asm__ volatile("");
            }
#endif
        }
        sum += low;
    }
    return sum;
}

int main()
{
    std::vector<int> table(1 << 14), keys(1 << 16);
    for (size_t i = 0; i < table.size(); i++)
        table[i] = static_cast<int>(i * 1000);
    for (size_t i = 0; i < keys.size(); i++)
        keys[i] = static_cast<int>(scramble(i) % 16384000);
    size_t total = 0;
    for (size_t round = 0; hidden(round) < 120; round++)
        total += place_all(table, keys);
    printf("%zu\n", total);
}
