/* The main thread has the longer half, so its join never blocks.
 * edits: left_half 80, right_half 50 */
#include "work.h"

#include <pthread.h>

COMPUTES(left_half)
COMPUTES(right_half)
COMPUTES(merge)

static void *helper(void *unused)
{
    right_half(180e3);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, helper, NULL);
    left_half(280e3);
    pthread_join(thread, NULL);
    merge(120e3);
}
