/* Four threads take one lock thousands of times, each time briefly.
 * edits: insert 50, hash_key 100 */
#include "team.h"
#include "work.h"

COMPUTES(hash_key)
COMPUTES(insert)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *worker(void *unused)
{
    for (int key = 0; key < 700; key++) {
        hash_key(40);
        pthread_mutex_lock(&lock);
        insert(110);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(void)
{
    run_team(4, worker);
}
