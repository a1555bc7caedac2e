/* One rank hands out tasks and checks each answer while the other works on the next.
 * edits: evaluate 70, verify 100 */
#include "work.h"

#include <mpi.h>

COMPUTES(evaluate)
COMPUTES(verify)

int main(void)
{
    int rank, value = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int task = 0; task < 40; task++)
        if (rank) {
            MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            evaluate(13e3);
            MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        } else {
            MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
            verify(7e3);
            MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    MPI_Finalize();
}
