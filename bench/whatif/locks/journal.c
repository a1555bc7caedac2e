/* Threads wait for the disk while they hold a lock.
 * edits: flush 75, validate 100 */
#include "team.h"
#include "work.h"

COMPUTES(validate)
BLOCKS(flush)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void commit(void)
{
    pthread_mutex_lock(&lock);
    flush(3000);
    pthread_mutex_unlock(&lock);
}

static void *client(void *unused)
{
    for (int change = 0; change < 45; change++) {
        validate(3200);
        commit();
    }
    return unused;
}

int main(void)
{
    run_team(3, client);
}
