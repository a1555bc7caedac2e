/* Neighbouring pixels of a smooth image are equal, so each count waits for the one before. */
#include "../common.h"

#ifdef FIXED
#define TABLES 4
#else
#define TABLES 1
#endif

APART void count_levels(const uint8_t *pixels, size_t count, uint32_t (*levels)[272])
{
    for (size_t i = 0; i < count; i += TABLES)
#pragma GCC unroll 4
        for (size_t table = 0; table < TABLES; table++)
            levels[table][pixels[i + table]]++; /* cure: break-chain */
}

int main(void)
{
    static uint8_t pixels[1 << 20];
    static uint32_t levels[4][272];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)(i / 300 + (scramble(i) % 8 == 0));
    for (int round = 0; round < 250; round++)
        count_levels(pixels, hidden(sizeof pixels), levels);
    printf("%u\n", levels[0][7] + levels[1][7] + levels[2][7] + levels[3][7]);
}
