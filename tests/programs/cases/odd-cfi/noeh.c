#include "../burn.h"
KEEP void debug_frame_leaf(void)
{
    BURN(170);
}
KEEP void debug_frame_caller(void)
{
    debug_frame_leaf();
    NO_TAIL_CALL();
}
