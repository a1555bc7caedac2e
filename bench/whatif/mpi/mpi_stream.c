/* One rank sends and the other receives; each message is too large to be buffered.
 * edits: analyse 70, produce 100 */
#include "work.h"

#include <mpi.h>

COMPUTES(produce)
COMPUTES(analyse)

int main(void)
{
    static char field[1 << 17];
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 50; step++)
        if (rank) {
            MPI_Recv(field, sizeof field, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            analyse(12e3);
        } else {
            produce(7e3);
            MPI_Send(field, sizeof field, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
        }
    MPI_Finalize();
}
