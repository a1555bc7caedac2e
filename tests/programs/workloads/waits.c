/* One thread waits in four ways while another holds a lock and feeds a pipe.
 * Truth: microseconds that each function of the waiting thread spent off the CPU.
 * The lock is table_lock, and hold_table() is to blame for it. Usage: waits [ROUNDS] */
#include "truth.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t table_taken;
static int feed[2];
static long rounds, interrupted;
static _Atomic long rounds_served;

/* Does not retry: a profiler that interrupts a sleep changes the program. */
INLINED void sleep_ns(long ns)
{
    struct timespec span = {0, ns};
    if (nanosleep(&span, NULL) != 0 && errno == EINTR)
        __atomic_add_fetch(&interrupted, 1, __ATOMIC_RELAXED);
}

REAL void hold_table(void)
{
    pthread_mutex_lock(&table_lock);
    pthread_barrier_wait(&table_taken);
    BURN_CPU(20 * MS);
    pthread_mutex_unlock(&table_lock);
}

REAL void *holder(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        hold_table();
        sleep_ns(10 * MS);
        /* Taking the lock again before a starved waiter has had it would be a deadlock. */
        while (rounds_served <= i)
            sleep_ns(MS);
        if (write(feed[1], "x", 1) != 1)
            abort();
    }
    return unused;
}

REAL void want_table(void)
{
    pthread_mutex_lock(&table_lock);
    pthread_mutex_unlock(&table_lock);
}

REAL void read_feed(void)
{
    char byte;
    if (read(feed[0], &byte, 1) != 1)
        abort();
}

REAL void long_nap(void)
{
    sleep_ns(8 * MS);
}

REAL void short_naps(void)
{
    for (int i = 0; i < 40; i++)
        sleep_ns(MS / 10);
}

static uint64_t off_cpu_ns(void (*step)(void))
{
    uint64_t wall = wall_ns(), cpu = cpu_ns();
    step();
    cpu = cpu_ns() - cpu;
    return wall_ns() - wall - cpu;
}

int main(int argc, char **argv)
{
    uint64_t on_lock = 0, on_pipe = 0, in_long = 0, in_short = 0;
    pthread_t thread;

    rounds = argument(argc, argv, 1, 50);
    if (pipe(feed) != 0)
        abort();
    pthread_barrier_init(&table_taken, NULL, 2);
    pthread_create(&thread, NULL, holder, NULL);
    for (long i = 0; i < rounds; i++) {
        pthread_barrier_wait(&table_taken);
        on_lock += off_cpu_ns(want_table);
        rounds_served++;
        on_pipe += off_cpu_ns(read_feed);
        in_long += off_cpu_ns(long_nap);
        in_short += off_cpu_ns(short_naps);
    }
    pthread_join(thread, NULL);
    truth("want_table", on_lock / 1e3);
    truth("read_feed", on_pipe / 1e3);
    truth("long_nap", in_long / 1e3);
    truth("short_naps", in_short / 1e3);
    truth("interrupted", interrupted);
    return 0;
}
