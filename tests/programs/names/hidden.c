/* Spends its time in a static function and one inlined into it, which only debug information names.
 * NAME is the static one's. With an argument, it runs that command halfway through. */
#include "workloads/truth.h"

#ifndef NAME
#define NAME hidden_work
#endif

INLINED void inlined_work(void)
{
    BURN_CPU(40 * MS);
}

static REAL void NAME(void)
{
    inlined_work();
}

int main(int argc, char **argv)
{
    NAME();
    if (argc > 1 && system(argv[1]) != 0)
        return 1;
    NAME();
    return 0;
}
