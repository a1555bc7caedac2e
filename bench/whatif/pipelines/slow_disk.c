/* Three stages, of which the one that sleeps sets the pace.
 * edits: decode 100, store 60 */
#include "queue.h"
#include "team.h"
#include "work.h"

BLOCKS(fetch)
COMPUTES(decode)
BLOCKS(store)

static struct queue fetched = {.capacity = 4}, decoded = {.capacity = 4};

static void *stage(void *number)
{
    for (int item = 0; item < 80; item++) {
        if ((long)number == 0) {
            fetch(1500);
            put(&fetched, item);
        } else if ((long)number == 1) {
            take(&fetched);
            decode(3.4e3);
            put(&decoded, item);
        } else {
            take(&decoded);
            store(5000);
        }
    }
    return NULL;
}

int main(void)
{
    run_team(3, stage);
}
