/* Two sections, then a loop with a critical part.
 * edits: mesh 80, assemble 50 */
#include "work.h"

COMPUTES(mesh)
COMPUTES(materials)
COMPUTES(element)
COMPUTES(assemble)

int main(void)
{
#pragma omp parallel sections
    {
#pragma omp section
        mesh(200e3);
#pragma omp section
        materials(110e3);
    }
#pragma omp parallel for
    for (int i = 0; i < 60; i++) {
        element(1e3);
#pragma omp critical
        assemble(4e3);
    }
}
