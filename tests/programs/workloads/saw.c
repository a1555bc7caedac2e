/* The stack's depth changes at random, under two callers whose frames have the same size.
 * left_leaf() only ever runs below left(), and right_leaf() below right(): any other path is
 * invented. Each frame takes about 110 bytes. Truth: CPU microseconds.
 * Usage: saw [MAX_DEPTH [TOTAL_MS]] */
#include "truth.h"

REAL void left_leaf(void)
{
    SPIN(900000);
}
REAL void right_leaf(void)
{
    SPIN(300000);
}

REAL void descend(long depth, void (*leaf)(void))
{
    volatile char padding[96];
    padding[0] = 0;
    if (depth > 0)
        descend(depth - 1, leaf);
    else
        leaf();
    (void)padding[0];
}

REAL void left(long depth)
{
    descend(depth, left_leaf);
}
REAL void right(long depth)
{
    descend(depth, right_leaf);
}

int main(int argc, char **argv)
{
    long max_depth = argument(argc, argv, 1, 200);
    uint64_t end = cpu_ns() + argument(argc, argv, 2, 2000) * MS;
    uint64_t in_left = 0, in_right = 0;

    while (cpu_ns() < end) {
        uint64_t t0 = cpu_ns();
        left(rand() % max_depth);
        uint64_t t1 = cpu_ns();
        right(rand() % max_depth);
        in_left += t1 - t0;
        in_right += cpu_ns() - t1;
    }
    truth("left", in_left / 1e3);
    truth("right", in_right / 1e3);
    return 0;
}
