/* One source feeds two sinks, each through its own bounded queue.
 * edits: archive 60, receive 100, preview 50 */
#include "queue.h"
#include "work.h"

COMPUTES(receive)
COMPUTES(archive)
BLOCKS(preview)

static struct queue for_archive = {.capacity = 4}, for_preview = {.capacity = 4};

static void *archiver(void *unused)
{
    while (take(&for_archive))
        archive(4000);
    return unused;
}

static void *previewer(void *unused)
{
    while (take(&for_preview))
        preview(2800);
    return unused;
}

int main(void)
{
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, archiver, NULL);
    pthread_create(&threads[1], NULL, previewer, NULL);
    for (int frame = 90; frame >= 0; frame--) {
        receive(1500);
        put(&for_archive, frame);
        put(&for_preview, frame);
    }
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}
