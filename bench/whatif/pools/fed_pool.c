/* One thread feeds a pool whose tasks compute and then block.
 * edits: query 70, accept_request 100, format 50 */
#include "queue.h"
#include "team.h"
#include "work.h"

COMPUTES(accept_request)
COMPUTES(format)
BLOCKS(query)

static struct queue queue = {.capacity = 8};

static void *member(void *number)
{
    for (int task = 150; !number && task > -3; task--) {
        accept_request(1.5e3);
        put(&queue, task > 0);
    }
    while (number && take(&queue)) {
        query(6000);
        format(1.2e3);
    }
    return NULL;
}

int main(void)
{
    run_team(4, member);
}
