/* An accessor of three instructions is called, as if from another file. */
#include <stdio.h>

struct grid {
    unsigned width, cells[4096];
};

#ifndef FIXED
__attribute__((noinline))
#endif
unsigned
cell_at(const struct grid *grid, unsigned x, unsigned y)
{
    return grid->cells[y * grid->width + x];
}

int main(void)
{
    static struct grid grid = {.width = 64};
    unsigned total = 0;
    for (unsigned round = 0; round < 60000; round++) {
        grid.cells[round % 4096] = round;
        for (unsigned y = 0; y < 64; y++)
            for (unsigned x = 0; x < 64; x++)
                total += cell_at(&grid, x, y); /* cure: inline */
    }
    printf("%u\n", total);
}
