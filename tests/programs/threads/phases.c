/* A serial phase, a parallel phase of as much CPU time, and a nap, beside a pool that has nothing
 * to do. Truth: the microseconds that each phase lasted. */
#include "workloads/truth.h"

#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_ready = PTHREAD_COND_INITIALIZER;

REAL void *idle_worker(void *unused)
{
    pthread_mutex_lock(&pool_lock);
    for (;;)
        pthread_cond_wait(&work_ready, &pool_lock);
    return unused;
}

REAL void *housekeeper(void *unused)
{
    for (;;)
        sleep(10);
    return unused;
}

REAL void serial_phase(void)
{
    BURN_CPU(300 * MS);
}

REAL void *parallel_part(void *unused)
{
    BURN_CPU(150 * MS);
    return unused;
}

REAL void parallel_phase(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, parallel_part, NULL);
    parallel_part(NULL);
    pthread_join(thread, NULL);
}

REAL void back_off(void)
{
    if (usleep(200000) != 0)
        abort();
}

static void run(const char *name, void (*phase)(void))
{
    uint64_t start = wall_ns();
    phase();
    truth(name, (wall_ns() - start) / 1e3);
}

int main(void)
{
    pthread_t thread;
    for (int i = 0; i < 16; i++)
        pthread_create(&thread, NULL, idle_worker, NULL);
    pthread_create(&thread, NULL, housekeeper, NULL);
    run("serial_phase", serial_phase);
    run("parallel_phase", parallel_phase);
    run("back_off", back_off);
    return 0;
}
