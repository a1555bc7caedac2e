/* Eight threads on two cores run the same code on shards of unequal size.
 * edits: count_words 50, repair 100 */
#include "team.h"
#include "work.h"

COMPUTES(count_words)
COMPUTES(repair)
COMPUTES(merge)

static void *shard(void *number)
{
    count_words(35e3 + 8e3 * (double)(long)number);
    if ((long)number == 5)
        repair(150e3);
    return NULL;
}

int main(void)
{
    run_team(8, shard);
    merge(40e3);
}
