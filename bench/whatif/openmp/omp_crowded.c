/* Four OpenMP threads on two cores, with unequal shares.
 * edits: boundary_cells 100, inner_cells 50, norm 100 */
#include "work.h"

COMPUTES(boundary_cells)
COMPUTES(inner_cells)
COMPUTES(norm)

int main(void)
{
    for (int step = 0; step < 10; step++) {
#pragma omp parallel for num_threads(4) schedule(static)
        for (int part = 0; part < 4; part++) {
            inner_cells(10e3);
            if (!part)
                boundary_cells(18e3);
        }
        norm(6e3);
    }
}
