// A checksum is worked out bit by bit, where a table would do.
#include "../common.h"

static uint32_t table[256];

APART static uint32_t crc(const uint8_t *data, size_t size)
{
    uint32_t sum = ~0u;
    for (size_t i = 0; i < size; i++) {
#ifdef FIXED
        sum = table[(sum ^ data[i]) & 255] ^ sum >> 8;
#else
        sum ^= data[i];
        for (int bit = 0; bit < 8; bit++)                     // cure: hoist, break-chain
            sum = sum & 1 ? sum >> 1 ^ 0xedb88320 : sum >> 1; // cure: hoist, break-chain
#endif
    }
    return ~sum;
}

int main(void)
{
    static uint8_t data[1 << 16];
    for (uint32_t i = 0; i < 256; i++) {
        uint32_t c = i;
        for (int k = 0; k < 8; k++)
            c = c & 1 ? c >> 1 ^ 0xedb88320 : c >> 1;
        table[i] = c;
    }
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = scramble(i);
    uint32_t all = 0;
    for (int packet = 0; packet < 1200; packet++)
        all += crc(data, hidden(sizeof data - packet));
    printf("%u\n", all);
}
