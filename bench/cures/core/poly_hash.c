// A rolling checksum of each record is one chain of multiplications.
#include "../common.h"

APART static uint64_t checksum(const uint32_t *words, size_t n)
{
    uint64_t h = 0;
#ifdef FIXED
    const uint64_t p = 1099511628211, p2 = p * p, p3 = p2 * p, p4 = p2 * p2;
    for (size_t i = 0; i < n; i += 4)
        h = h * p4 + words[i] * p3 + words[i + 1] * p2 + words[i + 2] * p + words[i + 3];
#else
    for (size_t i = 0; i < n; i++)        // cure: break-chain
        h = h * 1099511628211 + words[i]; // cure: break-chain
#endif
    return h;
}

int main(void)
{
    static uint32_t words[8][1024];
    for (int i = 0; i < 8192; i++)
        words[i / 1024][i % 1024] = scramble(i);
    uint64_t all = 0;
    for (int r = 0; r < 450000; r++)
        all += checksum(words[r % 8], hidden(1024));
    printf("%lu\n", all);
}
