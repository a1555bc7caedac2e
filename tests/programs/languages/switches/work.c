#include <time.h>

void calledBack(int depth);

void c_work(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

void c_nap(void)
{
    for (struct timespec left = {0, 150000000}; nanosleep(&left, &left);)
        continue;
}

/* The array makes its frame rest on the frame pointer. */
void c_calls_back(int depth)
{
    volatile char varying[depth + 1];
    varying[0] = 0;
    calledBack(depth + varying[0]);
    varying[0] = 1;
}
