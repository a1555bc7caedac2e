/* A quicksort of random numbers, which rewrites what its branches test. */
#include "../common.h"

APART void sort(int *values, size_t count)
{
    while (count > 1) {
        int pivot = values[count - 1];
        size_t smaller = 0;
        for (size_t i = 0; i + 1 < count; i++) {
            int value = values[i];
#ifdef FIXED
            values[i] = values[smaller], values[smaller] = value;
            smaller += value < pivot;
#else
            if (value < pivot) /* cure: remove-branch */
                values[i] = values[smaller], values[smaller++] = value;
#endif
        }
        values[count - 1] = values[smaller], values[smaller] = pivot;
        sort(values, smaller);
        values += smaller + 1, count -= smaller + 1;
    }
}

int main(void)
{
    static int values[1 << 20];
    long total = 0;
    for (size_t round = 0; round < 7; round++) {
        for (size_t i = 0; i < 1 << 20; i++)
            values[i] = (int)(scramble(round << 20 | i) >> 34);
        sort(values, 1 << 20);
        total += values[999];
    }
    printf("%ld\n", total);
}
