/* A thousand short steps, whose exchange overlaps with the inner work.
 * edits: particles 100, inner 50 */
#include "work.h"

#include <mpi.h>

COMPUTES(inner)
COMPUTES(particles)

int main(void)
{
    int rank, sent = 0, received;
    MPI_Request requests[2];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 1000; step++) {
        MPI_Irecv(&received, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&sent, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
        inner(400);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        if (!rank)
            particles(250);
    }
    MPI_Finalize();
}
