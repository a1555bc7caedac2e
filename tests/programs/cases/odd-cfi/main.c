#include "../burn.h"
#include <stdlib.h>
void debug_frame_caller(void);
KEEP void realigned_leaf(void)
{
    BURN(170);
}
KEEP void
realigned_caller(int n) /* over-aligned local plus a VLA: gcc's CFA becomes a DWARF expression */
{
    _Alignas(64) char fixed[64];
    char varying[n];
    __asm__ volatile("" : : "r"(fixed), "r"(varying) : "memory");
    realigned_leaf();
    NO_TAIL_CALL();
}
KEEP __attribute__((noreturn)) void noreturn_leaf(void)
{
    BURN(170);
    exit(0);
}
KEEP void ends_in_call(void)
{
    noreturn_leaf();
} /* its return address is the next function's first byte */
KEEP void wrong_neighbour(void)
{
    NO_TAIL_CALL();
}
int main(int argc, char **argv)
{
    debug_frame_caller();
    realigned_caller(argc * 100);
    ends_in_call();
}
