/* Starts and joins threads that do nothing, one after another.
 * Truth: microseconds for each, in the first half of the run and in the second.
 * Usage: spawner [TOTAL_MS] */
#include "workloads/truth.h"

#include <pthread.h>

static void *idle(void *unused)
{
    return unused;
}

static double spawn_for(uint64_t ns)
{
    uint64_t start = wall_ns(), count = 0;
    for (pthread_t thread; wall_ns() < start + ns; count++)
        if (pthread_create(&thread, NULL, idle, NULL) || pthread_join(thread, NULL))
            abort();
    return (wall_ns() - start) / 1e3 / count;
}

int main(int argc, char **argv)
{
    uint64_t half = argument(argc, argv, 1, 1000) * MS / 2;
    truth("early_us", spawn_for(half));
    truth("late_us", spawn_for(half));
    return 0;
}
