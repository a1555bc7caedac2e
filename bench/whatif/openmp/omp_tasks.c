/* One thread makes tasks, of which a few are long, and then goes on alone.
 * edits: factor 80, update 50 */
#include "work.h"

COMPUTES(factor)
COMPUTES(update)
COMPUTES(check)

int main(void)
{
#pragma omp parallel
#pragma omp single
    for (int panel = 0; panel < 5; panel++) {
#pragma omp task
        factor(45e3);
        for (int tile = 0; tile < 20; tile++) {
#pragma omp task
            update(4e3);
        }
#pragma omp taskwait
        check(15e3);
    }
}
