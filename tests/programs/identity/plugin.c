/* A library with a static function. ENTRY is its public one, and TWIN one with the same code. */
#include "workloads/truth.h"

static REAL void step(void)
{
    BURN_CPU(20 * MS);
}

REAL void ENTRY(void)
{
    step();
}

#ifdef TWIN
REAL void TWIN(void)
{
    step();
}
#endif
