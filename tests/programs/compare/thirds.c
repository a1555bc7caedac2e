/* A fixed amount of work, in three equal functions that take turns.
 * Usage: thirds [ROUNDS [EXTRA_PERCENT_FOR_SECOND]]. A thousand rounds take about a second. */
#include "workloads/truth.h"

#define STEPS 150000
#define MIX(state, steps, factor)                                                                  \
    for (long step = 0; step < (steps); step++)                                                    \
    (state) = ((state) ^ (state) >> 29) * (factor)

REAL uint64_t first(uint64_t state, long steps)
{
    MIX(state, steps, 0x9e3779b97f4a7c15);
    return state;
}

REAL uint64_t second(uint64_t state, long steps)
{
    MIX(state, steps, 0xd6e8feb86659fd93);
    return state;
}

REAL uint64_t third(uint64_t state, long steps)
{
    MIX(state, steps, 0xbf58476d1ce4e5b9);
    return state;
}

int main(int argc, char **argv)
{
    long longer = STEPS * (100 + argument(argc, argv, 2, 0)) / 100;
    uint64_t state = 1;
    for (long round = argument(argc, argv, 1, 1000); round > 0; round--)
        state = third(second(first(state, STEPS), longer), STEPS);
    return state == 0;
}
