/* Each step has a triangular loop under a static schedule, an even one, and a single part.
 * edits: pair_forces 50, move 100, write_frame 100 */
#include "work.h"

COMPUTES(pair_forces)
COMPUTES(move)
COMPUTES(write_frame)

int main(void)
{
#pragma omp parallel
    for (int step = 0; step < 12; step++) {
#pragma omp for schedule(static)
        for (int i = 0; i < 100; i++)
            pair_forces(5 * i);
#pragma omp single nowait
        write_frame(5e3);
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 50; i++)
            move(250);
    }
}
