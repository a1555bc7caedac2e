/* A short queue cannot even out bursts, so each stage is the slow one in turn.
 * edits: inflate 80, render 50 */
#include "queue.h"
#include "team.h"
#include "work.h"

COMPUTES(inflate)
COMPUTES(skim)
COMPUTES(render)
COMPUTES(copy)

static struct queue queue = {.capacity = 2};

static void *stage(void *number)
{
    for (int item = 0; item < 120; item++) {
        if (number) {
            take(&queue) / 30 % 2 ? render(3.5e3) : copy(2e3);
        } else {
            item / 30 % 2 ? skim(1e3) : inflate(3.5e3);
            put(&queue, item);
        }
    }
    return NULL;
}

int main(void)
{
    run_team(2, stage);
}
