/* One rank has more to do between exchanges.
 * edits: refine 100, smooth 50 */
#include "work.h"

#include <mpi.h>

COMPUTES(smooth)
COMPUTES(refine)

int main(void)
{
    int rank, sent = 0, received;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 100; step++) {
        smooth(rank ? 3e3 : 6e3);
        if (rank)
            refine(7e3);
        MPI_Sendrecv(&sent, 1, MPI_INT, 1 - rank, 0, &received, 1, MPI_INT, 1 - rank, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
}
