/* GCC folds these two, and then clones the one that it kept for the constant argument. */
#include "workloads/truth.h"

static __attribute__((noinline)) void idle(uint64_t milliseconds)
{
    BURN_CPU(milliseconds * MS);
}

static __attribute__((noinline)) void busy(uint64_t milliseconds)
{
    BURN_CPU(milliseconds * MS);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        idle(30);
    busy(30);
    return !argv;
}
