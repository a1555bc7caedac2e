#include "../burn.h"
int innocent_export(void)
{
    return 7;
} /* never called; lies just below the hot code */
static KEEP void hidden_hot(void)
{
    BURN(500);
}
void lib_entry(void)
{
    hidden_hot();
    NO_TAIL_CALL();
}
