/* Every rank relaxes its cells, and rank 1 also refines its mesh, while the others wait for it in
 * a reduction. Truth: that call's line. */
#include "workloads/truth.h"

#include <mpi.h>

REAL void relax(void)
{
    BURN_CPU(10 * MS);
}

REAL void refine_mesh(void)
{
    BURN_CPU(80 * MS);
}

int main(int argc, char **argv)
{
    int rank, line = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 6; step++) {
        double residual = rank, total;
        relax();
        if (rank == 1)
            refine_mesh();
        line = __LINE__ + 1;
        MPI_Allreduce(&residual, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        truth("line", line);
    MPI_Finalize();
    return 0;
}
