/* The largest item is found by sorting all. */
#include <stdio.h>
#include <stdlib.h>

static int descending(const void *a, const void *b)
{
    return (*(const int *)a < *(const int *)b) - (*(const int *)a > *(const int *)b);
}

int main(void)
{
    static int values[2000];
    unsigned state = 1;
    long total = 0;
    for (int round = 0; round < 2500; round++) {
        for (int i = 0; i < 2000; i++)
            values[i] = (int)((state = state * 1664525 + 1013904223) >> 8);
#ifdef FIXED
        for (int i = 1; i < 2000; i++)
            values[0] = descending(values, values + i) > 0 ? values[i] : values[0];
#else
        qsort(values, 2000, sizeof *values, descending); /* cure: cheaper-call */
#endif
        total += values[0];
    }
    printf("%ld\n", total);
}
