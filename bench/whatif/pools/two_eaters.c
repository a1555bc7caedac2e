/* One producer keeps two consumers half busy.
 * edits: generate 30, generate 80, digest 50 */
#include "queue.h"
#include "work.h"

COMPUTES(generate)
COMPUTES(digest)

static struct queue queue = {.capacity = 8};

static void *consumer(void *unused)
{
    while (take(&queue))
        digest(2400);
    return unused;
}

int main(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, consumer, NULL);
    for (int item = 140; item > -2; item--) {
        generate(3000);
        put(&queue, item > 0);
    }
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}
