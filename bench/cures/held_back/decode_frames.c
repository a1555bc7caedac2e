/* A scratch matrix is allocated row by row, and freed, for each small block of a picture. */
#include "../common.h"

enum {
    SIDE = 8
};

static int **new_matrix(void)
{
    int **rows = malloc(SIDE * sizeof *rows); /* cure: reuse-allocation */
    for (int y = 0; y < SIDE; y++)
        rows[y] = malloc(SIDE * sizeof **rows); /* cure: reuse-allocation */
    return rows;
}

static void free_matrix(int **rows)
{
    for (int y = 0; y < SIDE; y++)
        free(rows[y]); /* cure: reuse-allocation */
    free(rows);
}

APART static long decode(const unsigned char *deltas, int **block)
{
    long energy = 0;
    for (int y = 0; y < SIDE; y++) {
        int level = 0;
        for (int x = 0; x < SIDE; x++)
            block[y][x] = level += deltas[y * SIDE + x] - 128;
    }
    for (int y = 0; y < SIDE; y++)
        energy += abs(block[y][SIDE - 1] - block[SIDE - 1][y]);
    return energy;
}

int main(void)
{
    static unsigned char stream[1 << 16];
    for (size_t i = 0; i < sizeof stream; i++)
        stream[i] = scramble(i);
    long total = 0;
#ifdef FIXED
    int **block = new_matrix();
#endif
    for (long i = 0; i < 3500000; i++) {
#ifndef FIXED
        int **block = new_matrix(); /* cure: reuse-allocation, hoist */
#endif
        total += decode(stream + i % 1024 * 64, block);
#ifndef FIXED
        free_matrix(block); /* cure: reuse-allocation */
#endif
    }
#ifdef FIXED
    free_matrix(block);
#endif
    printf("%ld\n", total);
}
