/* Six threads share two connections, which a semaphore hands out.
 * edits: query 50, render 100 */
#include "team.h"
#include "work.h"

#include <semaphore.h>

BLOCKS(query)
COMPUTES(render)

static sem_t connections;

static void *serve(void *unused)
{
    for (int request = 0; request < 14; request++) {
        sem_wait(&connections);
        query(8000);
        sem_post(&connections);
        render(3000);
    }
    return unused;
}

int main(void)
{
    sem_init(&connections, 0, 2);
    run_team(6, serve);
}
