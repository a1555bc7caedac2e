/* Two threads meet after each step, at a barrier that the program makes of a condition.
 * edits: coast 70, inland 100 */
#include "team.h"
#include "work.h"

COMPUTES(coast)
COMPUTES(inland)

static void meet(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t all_came = PTHREAD_COND_INITIALIZER;
    static volatile int arrivals;
    pthread_mutex_lock(&lock);
    int due = arrivals / 2 * 2 + 2;
    if (++arrivals == due)
        pthread_cond_broadcast(&all_came);
    while (arrivals < due)
        pthread_cond_wait(&all_came, &lock);
    pthread_mutex_unlock(&lock);
}

static void *region(void *number)
{
    for (int step = 0; step < 60; step++) {
        number ? coast(step % 3 ? 8e3 : 2e3) : inland(4.5e3);
        meet();
    }
    return NULL;
}

int main(void)
{
    run_team(2, region);
}
