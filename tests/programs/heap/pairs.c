/* Nothing but malloc() and free(). Arguments: how many pairs, and of what size. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int count, char **words)
{
    long pairs = count > 1 ? atol(words[1]) : 31000000, size = count > 2 ? atol(words[2]) : 64;
    double start = now();
    for (long i = 0; i < pairs; i++) {
        void *volatile block = malloc(size);
        free(block);
    }
    printf("truth seconds %f\n", now() - start);
}
