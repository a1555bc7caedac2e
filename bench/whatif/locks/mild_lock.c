/* A lock that becomes the limit only once the rest is faster.
 * edits: download 90, append_log 50 */
#include "team.h"
#include "work.h"

BLOCKS(download)
COMPUTES(append_log)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *worker(void *number)
{
    unsigned seed = (unsigned)(long)number;
    for (int item = 0; item < 40; item++) {
        download(2000 + rand_r(&seed) % 10000);
        pthread_mutex_lock(&lock);
        append_log(1.5e3);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

int main(void)
{
    run_team(4, worker);
}
