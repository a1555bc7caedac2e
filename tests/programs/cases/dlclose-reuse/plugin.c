#include "../burn.h"
void NAME(int ms)
{
    BURN(ms);
}
