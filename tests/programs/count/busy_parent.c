/* The C library hands clone3 its flags on the stack, and this parent overwrites them at once. */
#include "workloads/truth.h"

#include <pthread.h>
#include <stddef.h>

enum {
    THREADS = 100,
    CALLS = 1000,
};

static volatile long cell;

REAL void step(void)
{
    cell = cell + 1;
}

REAL void scribble(void)
{
    volatile long words[256];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = -1;
}

static void *work(void *nothing)
{
    for (int i = 0; i < CALLS; i++)
        step();
    return nothing;
}

int main(void)
{
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        scribble();
        pthread_join(thread, NULL);
    }
}
