/* Four workers draw tasks of two kinds from a counter: some compute and some sleep.
 * edits: lookup 50, checksum 50 */
#include "team.h"
#include "work.h"

BLOCKS(lookup)
COMPUTES(checksum)

static _Atomic int next;

static void *worker(void *unused)
{
    for (int task; (task = next++) < 200;)
        task % 3 ? lookup(9e3) : checksum(3e3);
    return unused;
}

int main(void)
{
    run_team(4, worker);
}
