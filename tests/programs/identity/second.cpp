#include "workloads/truth.h"

namespace
{
REAL void hidden()
{
    BURN_CPU(31 * MS);
}
} // namespace
static REAL void helper()
{
    BURN_CPU(32 * MS);
}

REAL void second()
{
    hidden();
    helper();
}
