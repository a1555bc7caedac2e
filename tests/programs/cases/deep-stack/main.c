#include "../burn.h"
#include <string.h>
KEEP void leaf_below_untouched(void)
{
    BURN(170);
}
KEEP void leaf_below_touched(void)
{
    BURN(170);
}
KEEP void leaf_below_recursion(void)
{
    BURN(170);
}
KEEP void untouched_frame(void) /* 20 KB whose pages were never faulted in; must run first */
{
    char pad[20000];
    __asm__ volatile("" : : "r"(pad) : "memory");
    leaf_below_untouched();
    NO_TAIL_CALL();
}
KEEP void touched_frame(void) /* the same 20 KB, resident */
{
    char pad[20000];
    memset(pad, 1, sizeof pad);
    __asm__ volatile("" : : "r"(pad) : "memory");
    leaf_below_touched();
    NO_TAIL_CALL();
}
KEEP void descend(int n) /* 1000 frames, over 128 KB */
{
    char pad[128];
    __asm__ volatile("" : : "r"(pad) : "memory");
    if (n > 1)
        descend(n - 1);
    else
        leaf_below_recursion();
    NO_TAIL_CALL();
}
int main(void)
{
    untouched_frame();
    touched_frame();
    descend(1000);
    return 0;
}
