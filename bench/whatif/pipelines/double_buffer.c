/* Reading the next block overlaps with work on this one.
 * edits: transform 70, read_block 50 */
#include "team.h"
#include "work.h"

#include <semaphore.h>

BLOCKS(read_block)
COMPUTES(transform)

static sem_t empty, full;

static void *side(void *number)
{
    for (int block = 0; block < 45; block++) {
        sem_wait(number ? &full : &empty);
        number ? transform(10e3) : read_block(5500);
        sem_post(number ? &empty : &full);
    }
    return NULL;
}

int main(void)
{
    sem_init(&empty, 0, 2);
    sem_init(&full, 0, 0);
    run_team(2, side);
}
