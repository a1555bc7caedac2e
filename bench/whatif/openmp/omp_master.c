/* The first thread is the late one, at thousands of barriers.
 * edits: boundary 100, interior 50 */
#include "work.h"

#include <omp.h>

COMPUTES(boundary)
COMPUTES(interior)

int main(void)
{
#pragma omp parallel
    for (int step = 0; step < 1000; step++) {
        if (!omp_get_thread_num())
            boundary(150);
        interior(250);
#pragma omp barrier
    }
}
