/* Two unequal branches after a serial start.
 * edits: index_words 60, count_lines 50, load 100 */
#include "team.h"
#include "work.h"

COMPUTES(load)
COMPUTES(index_words)
COMPUTES(count_lines)

static void *branch(void *number)
{
    number ? count_lines(220e3) : index_words(320e3);
    return NULL;
}

int main(void)
{
    load(80e3);
    run_team(2, branch);
}
