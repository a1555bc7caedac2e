#include "../burn.h"
static inline __attribute__((always_inline)) void INNER(void)
{
    BURN(250);
}
KEEP void OUTER(void)
{
    INNER();
    NO_TAIL_CALL();
}
