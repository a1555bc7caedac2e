/* Names are found by comparing with each in turn. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNT = 1000
};
static char names[COUNT][16];

__attribute__((noinline)) long find(const char *name)
{
#ifdef FIXED
    return (char(*)[16])bsearch(name, names, COUNT, 16,
                                (int (*)(const void *, const void *))strcmp) -
           names;
#else
    for (long i = 0; i < COUNT; i++)
        if (strcmp(names[i], name) == 0) /* cure: change-container */
            return i;
    return -1;
#endif
}

int main(void)
{
    for (int i = 0; i < COUNT; i++)
        sprintf(names[i], "name%04d", i);
    long total = 0;
    for (int i = 0; i < 200000; i++)
        total += find(names[i * 7 % COUNT]);
    printf("%ld\n", total);
}
