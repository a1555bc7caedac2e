/* Workers draw from one list, whose first task keeps one of them busy for long.
 * edits: big_image 70, thumbnail 25 */
#include "team.h"
#include "work.h"

COMPUTES(big_image)
COMPUTES(thumbnail)

static _Atomic int next;

static void *worker(void *unused)
{
    for (int task; (task = next++) < 100;)
        task ? thumbnail(5e3) : big_image(280e3);
    return unused;
}

int main(void)
{
    run_team(2, worker);
}
