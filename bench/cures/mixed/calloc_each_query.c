/* A zeroed table is allocated for each small query. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) int walk(int *depth, unsigned at, int stamp)
{
    int steps = 0;
    for (; depth[at % 20000] != stamp; at = at * 31 + 7, steps++)
        depth[at % 20000] = stamp;
    return steps;
}

int main(void)
{
    long total = 0;
    int *depth = NULL;
    for (int query = 1; query < 200000; query++) {
        if (!depth)
            depth = calloc(20000, sizeof *depth); /* cure: reuse-allocation */
        total += walk(depth, (unsigned)query, query);
#ifndef FIXED
        free(depth);
        depth = NULL;
#endif
    }
    printf("%ld\n", total);
}
