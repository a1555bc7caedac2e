/* A structure of four kilobytes is passed by value. */
#include <stdio.h>

struct table {
    long cells[512];
};

#ifdef FIXED
__attribute__((noinline)) long look_up(const struct table *table, long key)
{
    return table->cells[key % 512];
}
#else
__attribute__((noinline)) long look_up(struct table table, long key)
{
    return table.cells[key % 512];
}
#endif

int main(void)
{
    static struct table table;
    long total = 0;
    for (long i = 0; i < 6000000; i++) {
        table.cells[i % 512] = i;
#ifdef FIXED
        total += look_up(&table, total);
#else
        total += look_up(table, total); /* cure: avoid-copy */
#endif
    }
    printf("%ld\n", total);
}
