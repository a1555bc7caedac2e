/* The first rank prepares each step alone and broadcasts it. Both solve, and the second has more.
 * edits: prepare 100, solve 50, ghost_cells 100 */
#include "work.h"

#include <mpi.h>

COMPUTES(prepare)
COMPUTES(solve)
COMPUTES(ghost_cells)

int main(void)
{
    int rank, value = 0, sum;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 15; step++) {
        if (!rank)
            prepare(12e3);
        MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
        solve(20e3);
        if (rank)
            ghost_cells(9e3);
        MPI_Reduce(&value, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
