/* A scalar loop over bytes.
 * slow flags: -fno-tree-vectorize
 * fixed flags: -O3 */
#include "../common.h"

APART void brighten(uint8_t *to, const uint8_t *from, size_t count, uint8_t amount)
{
    for (size_t i = 0; i < count; i++) {                   /* cure: vectorise */
        uint8_t room = (uint8_t)(255 - from[i]);           /* cure: vectorise */
        to[i] = from[i] + (amount < room ? amount : room); /* cure: vectorise */
    }
}

int main(void)
{
    static uint8_t from[1 << 16], to[1 << 16];
    for (size_t i = 0; i < sizeof from; i++)
        from[i] = (uint8_t)(i >> 8);
    for (int round = 0; round < 10000; round++)
        brighten(to, from, hidden(sizeof from), (uint8_t)round);
    printf("%d\n", to[999]);
}
