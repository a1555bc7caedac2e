// Gives packets a Fletcher checksum. Slow: two remainders are taken for every byte.
#include "../common.h"

enum {
    SIZE = 1500,
    PACKETS = 95000
};

APART static uint32_t fletcher(const uint8_t *data, size_t size, uint32_t base)
{
    uint32_t low = 1, high = 0;
#ifdef FIXED
    // The sums of one packet cannot overflow.
    for (size_t i = 0; i < size; i++) {
        low += data[i];
        high += low;
    }
    low %= base;
    high %= base;
#else
    for (size_t i = 0; i < size; i++) {
        low = (low + data[i]) % base; // cure: avoid-division, break-chain
        high = (high + low) % base;   // cure: avoid-division, break-chain
    }
#endif
    return high << 16 | low;
}

int main(void)
{
    uint8_t packet[SIZE];
    uint32_t base = hidden(65521), all = 0;
    for (int i = 0; i < SIZE; i++)
        packet[i] = scramble(i);
    for (uint32_t number = 0; number < PACKETS; number++) {
        memcpy(packet, &number, sizeof number);
        packet[4 + number % (SIZE - 4)] = scramble(number);
        all += fletcher(packet, hidden(SIZE), base);
    }
    printf("%08x\n", all);
    return 0;
}
