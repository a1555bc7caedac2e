/* GCC inlines the test at the head of `work`, and calls the rest as work.part.0. */
#include "workloads/truth.h"

#define TWICE(statement) statement statement

volatile int wanted = 1;

void work(void)
{
    if (__builtin_expect(!wanted, 1))
        return;
    TWICE(TWICE(TWICE(BURN_CPU(2 * MS);)))
}

int main(void)
{
    work();
    work();
    return 0;
}
