/* A checksum by table, one byte at a time. */
#include "common.h"

static uint32_t table[4][256];

APART uint32_t checksum(const uint8_t *bytes, size_t count)
{
    uint32_t sum = ~0u;
#ifdef FIXED
    for (size_t i = 0; i < count; i += 4) {
        uint32_t word;
        memcpy(&word, bytes + i, 4);
        sum ^= word;
        sum = table[3][sum & 255] ^ table[2][sum >> 8 & 255] ^ table[1][sum >> 16 & 255] ^
              table[0][sum >> 24];
    }
#else
    for (size_t i = 0; i < count; i++)
        sum = table[0][(sum ^ bytes[i]) & 255] ^ sum >> 8; /* cure: break-chain */
#endif
    return sum;
}

int main(void)
{
    static uint8_t bytes[1 << 22];
    for (uint32_t i = 0; i < 1024; i++) {
        uint32_t sum = i & 255;
        for (uint32_t bit = 0; bit < 8 * (i / 256 + 1); bit++)
            sum = sum >> 1 ^ (sum & 1) * 0xedb88320;
        table[i / 256][i & 255] = sum;
    }
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)scramble(i);
    uint32_t total = 0;
    for (int round = 0; round < 50; round++)
        total += checksum(bytes, hidden(sizeof bytes));
    printf("%u\n", total);
}
