/* Multiplies matrices, with the inner loop down a column. */
#include "../common.h"

enum {
    SIDE = 512
};

static double a[SIDE][SIDE], b[SIDE][SIDE], c[SIDE][SIDE];

APART void multiply(size_t side)
{
    for (size_t i = 0; i < side; i++)
#ifdef FIXED
        for (size_t k = 0; k < side; k++)
            for (size_t j = 0; j < side; j++)
                c[i][j] += a[i][k] * b[k][j];
#else
        for (size_t j = 0; j < side; j++)
            for (size_t k = 0; k < side; k++) /* cure: reorder-loops */
                c[i][j] += a[i][k] * b[k][j]; /* cure: reorder-loops */
#endif
}

int main(void)
{
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            a[i][j] = (i + j) % 7, b[i][j] = (i ^ j) % 5;
    multiply(hidden(SIDE));
    printf("%.0f\n", c[5][9]);
}
