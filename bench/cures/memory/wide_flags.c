/* Looks up flags that take eight bytes each. */
#include "../common.h"

#ifdef FIXED
typedef uint8_t flag;
#else
typedef int64_t flag;
#endif

enum {
    FLAGS = 1 << 22
};

APART long count_set(const flag *flags, uint64_t first, size_t count)
{
    long set = 0;
    for (uint64_t i = first; i < first + count; i++)
        set += flags[i * UINT64_C(0x9e3779b97f4a7c15) >> 42]; /* cure: shrink-data */
    return set;
}

int main(void)
{
    static flag flags[FLAGS];
    for (size_t i = 0; i < FLAGS; i++)
        flags[i] = i % 3 == 0;
    long total = 0;
    for (size_t round = 0; round < 60; round++)
        total += count_set(flags, round << 20, hidden(1 << 20));
    printf("%ld\n", total);
}
