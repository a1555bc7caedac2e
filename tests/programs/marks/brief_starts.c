/* Starts and stops the recording every few microseconds. Only wanted() runs in between. */
#include "workloads/truth.h"

#include <dwell.h>

static volatile int sink;

REAL void wanted(void)
{
    for (int i = 0; i < 2000; i++)
        sink++;
}

REAL void unwanted(void)
{
    for (int i = 0; i < 2001; i++)
        sink++;
}

int main(void)
{
    for (int round = 0; round < 20000; round++) {
        unwanted();
        dwell_start();
        wanted();
        dwell_stop();
    }
    return 0;
}
