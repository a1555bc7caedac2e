/* A large table is cleared before each small use. */
#include <stdio.h>
#include <string.h>

static unsigned char seen[1 << 18];

__attribute__((noinline)) int count_distinct(unsigned seed)
{
    int count = 0;
#ifndef FIXED
    memset(seen, 0, sizeof seen); /* cure: hoist */
#endif
    for (unsigned i = 0; i < 100; i++)
        count += !seen[seed * i % sizeof seen]++;
#ifdef FIXED
    for (unsigned i = 0; i < 100; i++)
        seen[seed * i % sizeof seen] = 0;
#endif
    return count;
}

int main(void)
{
    long total = 0;
    for (unsigned i = 0; i < 90000; i++)
        total += count_distinct(i);
    printf("%ld\n", total);
}
