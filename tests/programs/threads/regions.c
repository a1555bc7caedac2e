/* Two OpenMP regions of two threads, one even and one with three times the work on thread 0, and a
 * serial part. Truth: each region's line, and its wall time and each thread's work in
 * microseconds. Usage: regions [ROUNDS], where more rounds make each shorter. */
#include "workloads/truth.h"

#include <omp.h>

static uint64_t unit_ns, even_work[2], skewed_work[2];
static int even_line, skewed_line;

REAL uint64_t work(int units)
{
    uint64_t start = wall_ns();
    BURN_CPU(units * unit_ns);
    return wall_ns() - start;
}

REAL uint64_t even(void)
{
    uint64_t start = wall_ns();
    even_line = __LINE__ + 1;
#pragma omp parallel num_threads(2)
    even_work[omp_get_thread_num()] += work(2);
    return wall_ns() - start;
}

REAL uint64_t skewed(void)
{
    uint64_t start = wall_ns();
    skewed_line = __LINE__ + 1;
#pragma omp parallel for num_threads(2) schedule(static)
    for (int i = 0; i < 2; i++)
        skewed_work[i] += work(i ? 1 : 3);
    return wall_ns() - start;
}

int main(int argc, char **argv)
{
    long rounds = argument(argc, argv, 1, 10);
    uint64_t even_wall = 0, skewed_wall = 0;
    unit_ns = 100 * MS / rounds;
    for (long round = 0; round < rounds; round++) {
        even_wall += even();
        skewed_wall += skewed();
        work(1);
    }
    truth("even_line", even_line);
    truth("even_wall", even_wall / 1e3);
    truth("even_0", even_work[0] / 1e3);
    truth("even_1", even_work[1] / 1e3);
    truth("skewed_line", skewed_line);
    truth("skewed_wall", skewed_wall / 1e3);
    truth("skewed_0", skewed_work[0] / 1e3);
    truth("skewed_1", skewed_work[1] / 1e3);
    return 0;
}
