/* Three stages with short queues, and frames of unequal cost.
 * edits: encode 60, decode 100 */
#include "queue.h"
#include "team.h"
#include "work.h"

COMPUTES(decode)
COMPUTES(scale)
COMPUTES(encode)

static struct queue decoded = {4}, scaled = {4};

static void *stage(void *number)
{
    for (int frame = 0; frame < 90; frame++)
        if (number == (void *)0) {
            decode(frame % 10 ? 1200 : 4000);
            put(&decoded, frame);
        } else if (number == (void *)1) {
            int taken = take(&decoded);
            scale(700);
            put(&scaled, taken);
        } else {
            encode(3000 + 400 * (take(&scaled) % 5));
        }
    return NULL;
}

int main(void)
{
    run_team(3, stage);
}
