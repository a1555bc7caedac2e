/* A file is read by fgetc. */
#include <stdio.h>

int main(void)
{
    FILE *file = fopen("/dev/zero", "r");
    long zeros = 0;
#ifdef FIXED
    static char block[1 << 16];
    for (long i = 0; i < 100 << 20; i += sizeof block)
        for (size_t at = 0, size = fread(block, 1, sizeof block, file); at < size; at++)
            zeros += !block[at];
#else
    for (long i = 0; i < 100 << 20; i++)
        zeros += !fgetc(file); /* cure: batch-calls, cheaper-call */
#endif
    printf("%ld\n", zeros);
}
