/* Truth: the nanoseconds of an uncontended lock and unlock, in the quickest of many batches. With
 * an argument the process has a second thread, so that the C library uses atomic instructions. */
#include "workloads/truth.h"

#include <pthread.h>
#include <unistd.h>

enum {
    BATCHES = 200,
    PAIRS = 50000,
};

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_t thread;
    if (argument(argc, argv, 1, 0))
        pthread_create(&thread, NULL, idle, NULL);
    uint64_t least = UINT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        uint64_t start = wall_ns();
        for (int pair = 0; pair < PAIRS; pair++) {
            pthread_mutex_lock(&mutex);
            pthread_mutex_unlock(&mutex);
        }
        uint64_t length = wall_ns() - start;
        least = length < least ? length : least;
    }
    truth("pair_ns", (double)least / PAIRS);
    return 0;
}
