/* Many short lists grow by one item at a time. */
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    static long *lists[64];
    long total = 0;
    for (int round = 0; round < 600; round++) {
        for (size_t count = 0; count < 400; count++)
            for (int list = 0; list < 64; list++) {
#ifdef FIXED
                if (!(count & (count - 1)))
                    lists[list] = realloc(lists[list], (2 * count + 1) * sizeof(long));
#else
                lists[list] =
                    realloc(lists[list], (count + 1) * sizeof(long)); /* cure: reuse-allocation */
#endif
                lists[list][count] = round;
            }
        for (int list = 0; list < 64; list++) {
            total += lists[list][9];
            free(lists[list]);
            lists[list] = NULL;
        }
    }
    printf("%ld\n", total);
}
