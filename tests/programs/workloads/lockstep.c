/* A loop locked to the clock, as a game or a packet pump is: brief() takes the first fifth of
 * every period. A sampler with the same period sees only one of the two functions.
 * Truth: percent of the time in brief(). Usage: lockstep [PERIOD_NS [TOTAL_MS]] */
#include "truth.h"

REAL void brief(uint64_t deadline)
{
    BURN_UNTIL(deadline);
}
REAL void bulk(uint64_t deadline)
{
    BURN_UNTIL(deadline);
}

int main(int argc, char **argv)
{
    uint64_t period = argument(argc, argv, 1, MS);
    uint64_t start = wall_ns();
    uint64_t end = start + argument(argc, argv, 2, 2000) * MS;

    for (uint64_t tick = start - start % period; tick < end; tick += period) {
        brief(tick + period / 5);
        bulk(tick + period);
    }
    truth("brief", 20);
    return 0;
}
