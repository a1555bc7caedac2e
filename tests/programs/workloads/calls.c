/* Calls and loops with known counts: direct, recursive, through a pointer, on two threads.
 * Truth: calls of each function, and the trips of grid()'s two loops. Usage: calls [SCALE] */
#include "truth.h"

#include <pthread.h>

static _Thread_local long tiny_calls, fib_calls;
static volatile long cell;

REAL void tiny(void)
{
    tiny_calls++;
}

REAL long fib(long n)
{
    fib_calls++;
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

REAL void *repeat(void *times)
{
    void (*volatile target)(void) = tiny;
    for (long i = 0; i < (long)times; i++)
        target();
    return (void *)tiny_calls;
}

REAL void grid(long rows, long columns)
{
    for (long row = 0; row < rows; row++)
        for (long column = 0; column < columns; column++)
            cell = row ^ column;
}

int main(int argc, char **argv)
{
    long scale = argument(argc, argv, 1, 1000);
    pthread_t thread;
    void *other_calls;

    pthread_create(&thread, NULL, repeat, (void *)(scale * 700));
    repeat((void *)(scale * 300));
    pthread_join(thread, &other_calls);
    fib(22);
    grid(scale, 37);
    truth("tiny", tiny_calls + (long)other_calls);
    truth("fib", fib_calls);
    truth("repeat", 2);
    truth("grid", 1);
    truth("grid_outer_trips", scale);
    truth("grid_inner_trips", scale * 37);
    return 0;
}
