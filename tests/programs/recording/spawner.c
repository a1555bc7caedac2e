/* Starts and joins threads that do nothing, one after another.
 * Truth: microseconds for each. Usage: spawner [TOTAL_MS] */
#include "workloads/truth.h"

#include <pthread.h>

static void *idle(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    uint64_t start = wall_ns(), end = start + argument(argc, argv, 1, 1000) * MS, count = 0;
    for (pthread_t thread; wall_ns() < end; count++)
        if (pthread_create(&thread, NULL, idle, NULL) || pthread_join(thread, NULL))
            abort();
    truth("thread_us", (wall_ns() - start) / 1e3 / count);
    return 0;
}
