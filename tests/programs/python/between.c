/* A library that a script calls, and that calls it back. */
#include <time.h>

static volatile int turns;

__attribute__((noinline)) void native_work(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 12; clock() < end;)
        for (int i = 0; i < 100000; i++)
            turns = turns + 1;
}

void call_back(void (*script)(void))
{
    script();
    native_work();
    turns = 0;
}
