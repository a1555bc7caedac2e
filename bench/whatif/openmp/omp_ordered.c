/* Blocks are packed in parallel, and written in order.
 * edits: pack 70, emit 100 */
#include "work.h"

COMPUTES(pack)
COMPUTES(emit)

int main(void)
{
#pragma omp parallel for ordered schedule(dynamic)
    for (int block = 0; block < 90; block++) {
        pack(4e3 + 1e3 * (block % 5));
#pragma omp ordered
        emit(3e3);
    }
}
