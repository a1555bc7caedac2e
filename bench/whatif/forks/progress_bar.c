/* A thread sleeps in a loop until the work is done. Its sleeps fill the run and cost it nothing.
 * edits: solve 50, nap 50 */
#include "work.h"

#include <pthread.h>

COMPUTES(solve)
BLOCKS(nap)

static _Atomic int done;

static void *show_progress(void *unused)
{
    while (!done)
        nap(8000);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, show_progress, NULL);
    solve(400e3);
    done = 1;
    pthread_join(thread, NULL);
}
