/* More threads than cores, started afresh in each round.
 * edits: blur 100, sharpen 50 */
#include "team.h"
#include "work.h"

COMPUTES(blur)
COMPUTES(sharpen)
COMPUTES(save)

static void *filter(void *number)
{
    (long)number % 3 ? sharpen(30e3) : blur(25e3);
    return NULL;
}

int main(void)
{
    for (int round = 0; round < 4; round++) {
        run_team(6, filter);
        save(15e3);
    }
}
