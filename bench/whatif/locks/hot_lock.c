/* A lock that is held nearly all the time.
 * edits: update_table 50, prepare 100 */
#include "team.h"
#include "work.h"

COMPUTES(prepare)
COMPUTES(update_table)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *worker(void *unused)
{
    for (int item = 0; item < 130; item++) {
        prepare(700);
        pthread_mutex_lock(&lock);
        update_table(1400);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(void)
{
    run_team(2, worker);
}
