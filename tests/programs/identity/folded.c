/* Pairs of functions with equal code, of which the first is never called, and a plain alias. */
#include "workloads/truth.h"

#define KEPT __attribute__((noinline))

KEPT void public_idle(void)
{
    BURN_CPU(30 * MS);
}

KEPT void public_busy(void)
{
    BURN_CPU(30 * MS);
}

static KEPT void static_idle(void)
{
    BURN_CPU(31 * MS);
}

static KEPT void static_busy(void)
{
    BURN_CPU(31 * MS);
}

KEPT void pointed_idle(void)
{
    BURN_CPU(32 * MS);
}

KEPT void pointed_busy(void)
{
    BURN_CPU(32 * MS);
}

KEPT void real(void)
{
    BURN_CPU(33 * MS);
}

void real_by_another_name(void) __attribute__((alias("real")));
void (*volatile pointers[])(void) = {pointed_idle, pointed_busy};

int main(int argc, char **argv)
{
    if (argc > 1) {
        public_idle();
        static_idle();
    }
    public_busy();
    static_busy();
    pointers[1]();
    real_by_another_name();
    return !argv;
}
