/* Each thread is the late one in every other phase.
 * edits: forces 75, neighbours 30 */
#include "team.h"
#include "work.h"

COMPUTES(forces)
COMPUTES(bonds)
COMPUTES(neighbours)
COMPUTES(statistics)

static pthread_barrier_t barrier;

static void *simulate(void *number)
{
    for (int step = 0; step < 40; step++) {
        number ? bonds(3e3) : forces(6e3);
        pthread_barrier_wait(&barrier);
        number ? neighbours(4e3) : statistics(2e3);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

int main(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    run_team(2, simulate);
}
