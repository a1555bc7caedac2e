// Picks the listings below a buyer's limit. Slow: the test goes either way at random.
#include "../common.h"

enum {
    LISTINGS = 200000,
    BUYERS = 900
};

APART static size_t affordable(const uint32_t *prices, size_t count, uint32_t limit, uint32_t *out)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) { // cure: remove-branch
#ifdef FIXED
        out[found] = i;
        found += prices[i] < limit;
#else
        if (prices[i] < limit) // cure: remove-branch
            out[found++] = i;  // cure: remove-branch
#endif
    }
    return found;
}

int main(void)
{
    static uint32_t prices[LISTINGS], matches[LISTINGS];
    uint64_t checksum = 0;
    for (size_t i = 0; i < LISTINGS; i++)
        prices[i] = scramble(i) % 100000;
    for (size_t buyer = 0; buyer < BUYERS; buyer++) {
        uint32_t limit = 35000 + scramble(~buyer) % 30000;
        size_t found = affordable(prices, hidden(LISTINGS), limit, matches);
        checksum += found + matches[found / 2];
        prices[scramble(buyer) % LISTINGS] = limit;
    }
    printf("%llu\n", (unsigned long long)checksum);
    return 0;
}
