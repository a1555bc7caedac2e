/* Many short steps of two loops, one even and one not, and a serial sum.
 * edits: stencil 50, source_terms 100, converged 100 */
#include "work.h"

COMPUTES(stencil)
COMPUTES(source_terms)
COMPUTES(converged)

int main(void)
{
    for (int step = 0; step < 150; step++) {
#pragma omp parallel for
        for (int row = 0; row < 20; row++)
            stencil(120);
#pragma omp parallel for
        for (int row = 0; row < 20; row++)
            source_terms(row < 10 ? 20 : 80);
        converged(500);
    }
}
