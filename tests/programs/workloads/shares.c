/* Three functions share the CPU 60/30/10, and the second is inlined. Truth: CPU microseconds.
 * Usage: shares [TOTAL_MS [EXTRA_PERCENT_FOR_LIGHT]] */
#include "truth.h"

REAL void heavy(uint64_t ns)
{
    BURN_CPU(ns);
}
INLINED void medium(uint64_t ns)
{
    BURN_CPU(ns);
}
REAL void light(uint64_t ns)
{
    BURN_CPU(ns);
}

int main(int argc, char **argv)
{
    long rounds = argument(argc, argv, 1, 2000) / 100;
    long extra = argument(argc, argv, 2, 0);
    uint64_t in_heavy = 0, in_medium = 0, in_light = 0;

    while (rounds--) {
        uint64_t t0 = cpu_ns();
        heavy(60 * MS);
        uint64_t t1 = cpu_ns();
        medium(30 * MS);
        uint64_t t2 = cpu_ns();
        light(10 * MS * (100 + extra) / 100);
        in_heavy += t1 - t0;
        in_medium += t2 - t1;
        in_light += cpu_ns() - t2;
    }
    truth("heavy", in_heavy / 1e3);
    truth("medium", in_medium / 1e3);
    truth("light", in_light / 1e3);
    return 0;
}
