/* Two ranks take turns to be late for a barrier: the late one is in needed(), the other in spare()
 * and then spins in MPI. With an argument, rank 1 is always late. */
#include <mpi.h>

static volatile unsigned long sink;

__attribute__((noinline)) void needed(unsigned long value)
{
    for (long i = 0; i < 40000000; i++)
        value = value * value + 3;
    sink = value;
}

__attribute__((noinline)) void spare(unsigned long value)
{
    for (long i = 0; i < 8000000; i++)
        value = value * value + 5;
    sink = value;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 8; round++) {
        ((argc > 1 ? 1 : round % 2) == rank ? needed : spare)(sink);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
