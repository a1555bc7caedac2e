/* Filters random numbers. */
#include "common.h"

APART size_t keep_small(const uint32_t *numbers, size_t count, uint32_t limit, uint32_t *kept)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
#ifdef FIXED
        kept[size] = numbers[i];
        size += numbers[i] < limit;
#else
        if (numbers[i] < limit) /* cure: remove-branch */
            kept[size++] = numbers[i];
#endif
    }
    return size;
}

int main(void)
{
    static uint32_t numbers[1 << 17], kept[1 << 17];
    for (size_t i = 0; i < 1 << 17; i++)
        numbers[i] = (uint32_t)(scramble(i) % 1000);
    size_t total = 0;
    for (int round = 0; round < 1000; round++)
        total += keep_small(numbers, hidden(1 << 17), 500, kept);
    printf("%zu\n", total);
}
