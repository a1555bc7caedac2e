/* A small array lies just below a matrix. Usage: neighbours FUNCTION all|skip */
#include "workloads/truth.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 200,
    SKIPPED_ROWS = 30,
    COLUMNS = 100003,
};

struct sheet {
    const long *cells;
};

static volatile long total;

REAL void weigh_columns(const long *weights, const long *matrix, size_t first)
{
    for (size_t column = 0; column < COLUMNS; column++)
        for (size_t row = first; row < ROWS; row++)
            total += weights[row] * matrix[row * COLUMNS + column];
}

/* No variable points at the matrix here. */
REAL void weigh_sheet(const long *weights, const struct sheet *sheet, size_t first)
{
    for (size_t column = 0; column < COLUMNS; column++)
        for (size_t row = first; row < ROWS; row++)
            total += weights[row] * sheet->cells[row * COLUMNS + column];
}

int main(int argc, char **argv)
{
    size_t size = (ROWS + (size_t)ROWS * COLUMNS) * sizeof(long);
    long *block = memset(malloc(size), 1, size);
    for (int round = 0; argc > 2 && round < 20; round++) {
        size_t first = strcmp(argv[2], "skip") ? 0 : SKIPPED_ROWS;
        if (strcmp(argv[1], "weigh_sheet") == 0)
            weigh_sheet(block, &(struct sheet){block + ROWS}, first);
        else
            weigh_columns(block, block + ROWS, first);
    }
    free(block);
}
