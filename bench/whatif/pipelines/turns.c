/* Two threads take turns, thousands of times a second, so their times add up.
 * edits: ask 100, answer 50 */
#include "team.h"
#include "work.h"

#include <semaphore.h>

COMPUTES(ask)
COMPUTES(answer)

static sem_t asked, answered;

static void *side(void *number)
{
    for (int turn = 0; turn < 700; turn++) {
        if (number) {
            sem_wait(&asked);
            answer(350);
            sem_post(&answered);
        } else {
            ask(180);
            sem_post(&asked);
            sem_wait(&answered);
        }
    }
    return NULL;
}

int main(void)
{
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    run_team(2, side);
}
