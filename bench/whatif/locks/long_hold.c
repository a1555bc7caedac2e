/* One thread holds a lock for long, now and then. Another needs it briefly all the time.
 * edits: snapshot 75, handle 50 */
#include "work.h"

#include <pthread.h>

COMPUTES(snapshot)
COMPUTES(handle)
COMPUTES(count)
BLOCKS(rest)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *saver(void *unused)
{
    for (int turn = 0; turn < 5; turn++) {
        rest(15e3);
        pthread_mutex_lock(&lock);
        snapshot(30e3);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, saver, NULL);
    for (int request = 0; request < 400; request++) {
        handle(500);
        pthread_mutex_lock(&lock);
        count(30);
        pthread_mutex_unlock(&lock);
    }
    pthread_join(thread, NULL);
}
