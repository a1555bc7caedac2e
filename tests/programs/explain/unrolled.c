/* Walks a grid by columns, 256 rows to each round of the loop. Usage: unrolled [TOTAL_MS] */
#include "workloads/truth.h"

#include <string.h>

enum {
    SIDE = 5120
};

uint64_t grid[SIDE][SIDE];

REAL uint64_t add_columns(void)
{
    uint64_t sum = 0;
    for (size_t column = 0; column < SIDE; column++)
#pragma GCC unroll 256
        for (size_t row = 0; row < SIDE; row++)
            sum = sum * 3 + grid[row][column];
    return sum;
}

int main(int argc, char **argv)
{
    memset(grid, 1, sizeof grid);
    uint64_t sum = 0;
    for (uint64_t end = cpu_ns() + argument(argc, argv, 1, 1000) * MS; cpu_ns() < end; grid[0][0]++)
        sum += add_columns();
    return sum == 0;
}
