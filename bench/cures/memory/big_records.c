/* Scans the keys of records of a kilobyte. */
#include "../common.h"

struct file {
    uint32_t owner;
    uint64_t size;
#ifndef FIXED
    char path[1008];
#endif
};

APART uint64_t usage(const struct file *files, size_t count, uint32_t owner)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)                      /* cure: shrink-data */
        sum += files[i].owner == owner ? files[i].size : 0; /* cure: shrink-data */
    return sum;
}

int main(void)
{
    size_t count = 50000;
    struct file *files = calloc(count, sizeof *files);
    for (size_t i = 0; i < count; i++)
        files[i].owner = (uint32_t)(i / 1000), files[i].size = scramble(i) >> 20;
    uint64_t total = 0;
    for (uint32_t round = 0; round < 1500; round++)
        total += usage(files, hidden(count), round % 50);
    printf("%lu\n", total);
}
