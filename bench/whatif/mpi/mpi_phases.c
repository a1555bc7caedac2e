/* Each rank is the late one at every other reduction.
 * edits: ocean 80, ice 100 */
#include "work.h"

#include <mpi.h>

COMPUTES(ocean)
COMPUTES(land)
COMPUTES(air)
COMPUTES(ice)

int main(void)
{
    int rank, sum = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int day = 0; day < 40; day++) {
        rank ? land(6e3) : ocean(15e3);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        rank ? air(10e3) : ice(5e3);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
