/* A library with one function, which -DWORK names. */
#include "workloads/truth.h"

REAL void WORK(long spins)
{
    SPIN(spins);
}
