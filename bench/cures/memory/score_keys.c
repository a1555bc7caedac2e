/* So much work follows each random look-up that the core cannot reach the next one meanwhile. */
#include "../common.h"

enum {
    SLOTS = 1 << 23,
    KEYS = 1 << 20,
    AHEAD = 16
};

APART uint64_t score(const uint64_t *table, const uint32_t *keys, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
#ifdef FIXED
        __builtin_prefetch(&table[keys[i + AHEAD]]);
#endif
        uint64_t value = table[keys[i]]; /* cure: prefetch */
#pragma GCC unroll 16
        for (uint64_t salt = 0; salt < 16; salt++)
            sum += (value + salt) * (value ^ salt * 77) >> 7;
    }
    return sum;
}

int main(void)
{
    static uint64_t table[SLOTS];
    static uint32_t keys[KEYS + AHEAD];
    for (size_t i = 0; i < SLOTS; i++)
        table[i] = i * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = (uint32_t)(scramble(i) % SLOTS);
    uint64_t total = 0;
    for (int round = 0; round < 7; round++)
        total += score(table, keys, hidden(KEYS));
    printf("%lu\n", total);
}
