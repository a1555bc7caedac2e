/* Spins 30 frames deep and times every interruption, which is what a sample costs the target.
 * Compare the total with an unprofiled run. Usage: gaps [TOTAL_MS] */
#include "truth.h"

enum {
    SHORTEST_NS = 500,
    LONGEST_NS = 200000
};

REAL void watch(uint64_t span)
{
    uint64_t last = wall_ns(), end = last + span, gaps = 0, stolen = 0;
    while (last < end) {
        uint64_t now = wall_ns(), gap = now - last;
        if (gap > SHORTEST_NS && gap < LONGEST_NS) {
            gaps++;
            stolen += gap;
        }
        last = now;
    }
    truth("gaps", gaps);
    truth("stolen_us", stolen / 1e3);
}

REAL void descend(int depth, uint64_t span)
{
    volatile char padding[256];
    padding[0] = 0;
    if (depth > 0)
        descend(depth - 1, span);
    else
        watch(span);
    (void)padding[0];
}

int main(int argc, char **argv)
{
    descend(30, argument(argc, argv, 1, 1000) * MS);
    return 0;
}
