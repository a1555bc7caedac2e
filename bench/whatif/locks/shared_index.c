/* Two readers and a writer under a read-write lock.
 * edits: rebuild 100, search 50 */
#define _GNU_SOURCE
#include "team.h"
#include "work.h"

COMPUTES(search)
COMPUTES(reply)
COMPUTES(rebuild)
BLOCKS(await_changes)

static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void *reader(void *unused)
{
    for (int request = 0; request < 100; request++) {
        pthread_rwlock_rdlock(&lock);
        search(2000);
        pthread_rwlock_unlock(&lock);
        reply(600);
    }
    return unused;
}

static void *writer(void *unused)
{
    for (int change = 0; change < 10; change++) {
        await_changes(6000);
        pthread_rwlock_wrlock(&lock);
        rebuild(12e3);
        pthread_rwlock_unlock(&lock);
    }
    return unused;
}

static void *role(void *number)
{
    return number ? reader(NULL) : writer(NULL);
}

int main(void)
{
    run_team(3, role);
}
