/* The producer is the slow stage, and does two things for each item.
 * edits: decompress 80, tokenise 100, classify 50 */
#include "queue.h"
#include "work.h"

COMPUTES(decompress)
COMPUTES(tokenise)
COMPUTES(classify)

static struct queue queue = {.capacity = 6};

static void *consumer(void *unused)
{
    while (take(&queue))
        classify(7e3);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, consumer, NULL);
    for (int document = 28; document >= 0; document--) {
        decompress(9e3);
        tokenise(4e3);
        put(&queue, document);
    }
    pthread_join(thread, NULL);
}
