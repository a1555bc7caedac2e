/* Loops of known shape. Each `for` that a test looks for ends in a comment with its name. */
#include "workloads/truth.h"

enum {
    SIZE = 1024
};

static float left[SIZE], right[SIZE];
static int matrix[SIZE][SIZE];
static volatile long cell;

REAL void vectors(void)
{
    for (int i = 0; i < SIZE; i++) /* vectors */
        left[i] = left[i] * 0.5F + right[i];
}

REAL void helper(void)
{
    for (int i = 0; i < 200; i++) /* helper */
        cell = cell * 3 + i;
}

REAL long by_rows(void)
{
    long sum = 0;
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++) /* by_rows */
            sum += ((volatile int *)matrix[row])[column];
    return sum;
}

REAL long by_columns(void)
{
    long sum = 0;
    for (int column = 0; column < SIZE; column++)
        for (int row = 0; row < SIZE; row++) /* by_columns */
            sum += ((volatile int *)matrix[row])[column];
    return sum;
}

int main(int argc, char **argv)
{
    long rounds = argument(argc, argv, 1, 100);
    for (long round = 0; round < rounds; round++) { /* outer */
        vectors();
        helper();
    }
    return (int)(by_rows() + by_columns());
}
