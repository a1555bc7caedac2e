/* Only wanted() runs between dwell_start() and dwell_stop(): for 150 ms of CPU time in all. */
#include "workloads/truth.h"

#include <dwell.h>

REAL void wanted(void)
{
    BURN_CPU(15 * MS);
}

REAL void unwanted(void)
{
    BURN_CPU(15 * MS);
}

int main(void)
{
    for (int round = 0; round < 10; round++) {
        unwanted();
        dwell_start();
        wanted();
        dwell_stop();
    }
    unwanted();
    return 0;
}
