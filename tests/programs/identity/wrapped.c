/* Public functions that are too large to copy, so GCC leaves a jump of the second. */
#include "workloads/truth.h"

#define TWICE(statement) statement statement
#define BODY TWICE(TWICE(TWICE(BURN_CPU(4 * MS);)))

void idle(void)
{
    BODY
}

void busy(void)
{
    BODY
}

int main(int argc, char **argv)
{
    if (argc > 1)
        idle();
    busy();
    return !argv;
}
