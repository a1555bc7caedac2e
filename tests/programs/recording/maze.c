/* Never has the same stack twice: each leads through 200 random turns to goal(). A second thread
 * waits in linger() all the while. Usage: maze [TOTAL_MS] */
#include "workloads/truth.h"

#include <pthread.h>
#include <unistd.h>

REAL void goal(void)
{
    SPIN(100000);
}

REAL void turn(int left)
{
    if (!left)
        goal();
    else if (random() & 1)
        turn(left - 1);
    else
        turn(left - 1), random();
}

REAL void *linger(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_create(&(pthread_t){0}, NULL, linger, NULL);
    for (uint64_t end = cpu_ns() + argument(argc, argv, 1, 1000) * MS; cpu_ns() < end;)
        turn(200);
    return 0;
}
