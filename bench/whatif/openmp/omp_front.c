/* The first rows are the dear ones, so the first thread is late, and then does a serial part.
 * edits: near_field 80, far_field 100, checkpoint 50 */
#include "work.h"

COMPUTES(near_field)
COMPUTES(far_field)
COMPUTES(checkpoint)

int main(void)
{
    for (int step = 0; step < 20; step++) {
#pragma omp parallel for schedule(static)
        for (int row = 0; row < 64; row++)
            row < 24 ? near_field(500) : far_field(220);
        checkpoint(7e3);
    }
}
