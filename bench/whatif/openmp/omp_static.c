/* A static schedule gives one thread the dear rows, and a serial part follows each loop.
 * edits: dense_row 75, sparse_row 100, residual 100 */
#include "work.h"

COMPUTES(dense_row)
COMPUTES(sparse_row)
COMPUTES(residual)

int main(void)
{
    for (int sweep = 0; sweep < 25; sweep++) {
#pragma omp parallel for schedule(static)
        for (int row = 0; row < 20; row++)
            row < 10 ? sparse_row(600) : dense_row(1200);
        residual(4e3);
    }
}
