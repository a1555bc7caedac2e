/* A library whose builds differ only in NAME, so that their code cannot tell them apart. */
#include <time.h>

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static __attribute__((noinline)) void private_work(double seconds)
{
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (volatile int i = 0; i < 5000; i++)
            continue;
}

void NAME(double seconds)
{
    private_work(seconds);
    nanosleep(&(struct timespec){0, (long)(seconds * 1e9)}, NULL);
    __asm__ volatile("");
}
