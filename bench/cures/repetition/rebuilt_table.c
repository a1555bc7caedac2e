/* A table is filled anew for each message. */
#include <stdint.h>
#include <stdio.h>

static void make_table(uint32_t *table)
{
    for (uint32_t i = 0; i < 256; i++) {
        uint32_t c = i;
        for (int k = 0; k < 8; k++)
            c = c & 1 ? 0xedb88320 ^ c >> 1 : c >> 1;
        table[i] = c;
    }
}
__attribute__((noinline)) uint32_t checksum(const unsigned char *data, int size)
{
#ifdef FIXED
    static uint32_t table[256];
    if (!table[1])
        make_table(table);
#else
    uint32_t table[256];
    make_table(table); /* cure: hoist */
#endif
    uint32_t crc = ~0u;
    for (int i = 0; i < size; i++)
        crc = table[(crc ^ data[i]) & 255] ^ crc >> 8;
    return crc;
}
int main(void)
{
    unsigned char message[32] = {0};
    uint32_t all = 0;
    for (int i = 0; i < 400000; i++) {
        message[i % 32] = i;
        all ^= checksum(message, 32);
    }
    printf("%u\n", all);
}
