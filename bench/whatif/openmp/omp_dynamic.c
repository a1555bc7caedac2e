/* A dynamic schedule moves rows to the thread that is free.
 * edits: trace_glass 100, trace_wall 40 */
#include "work.h"

COMPUTES(trace_glass)
COMPUTES(trace_wall)
COMPUTES(write_frame)

int main(void)
{
    for (int frame = 0; frame < 4; frame++) {
#pragma omp parallel for schedule(dynamic)
        for (int row = 0; row < 60; row++)
            row == 3 ? trace_glass(50e3) : trace_wall(2e3);
        write_frame(15e3);
    }
}
