#include "base/system/parallel.h"

#include "base/system/thread.h"

#include <stdatomic.h>

enum {
    MOST_THREADS = 8,
    ROWS_A_THREAD = 1 << 16,
};

struct shared_loop {
    void (*work)(void *context, size_t index);
    void *context;
    size_t count, step;
    atomic_size_t next;
};

static void *take_turns(void *context)
{
    struct shared_loop *loop = context;
    for (size_t first; (first = atomic_fetch_add(&loop->next, loop->step)) < loop->count;)
        for (size_t i = first; i < LESSER(first + loop->step, loop->count); i++)
            loop->work(loop->context, i);
    return NULL;
}

void parallel_for(size_t count, size_t rows, void (*work)(void *context, size_t index),
                  void *context)
{
    size_t wanted = LESSER(LESSER(count, rows / ROWS_A_THREAD), MOST_THREADS), started = 0;
    cpu_set_t cpus[8];
    if (wanted > 1 && !sched_getaffinity(0, sizeof cpus, cpus))
        wanted = LESSER(wanted, (size_t)CPU_COUNT_S(sizeof cpus, cpus));
    /* Neighbours mostly write to the same pages, so a thread takes many at once. */
    struct shared_loop loop = {work, context, count, .step = 1 + count / (4 * wanted + 4)};
    loop.next = loop.step;
    pthread_t helpers[MOST_THREADS];
    for (size_t i = 1; i < wanted; i++) {
        AUTO_ERROR struct error *error = thread_start(&helpers[started], take_turns, &loop);
        started += !error;
    }
    for (size_t i = 0; i < LESSER(loop.step, count); i++)
        work(context, i);
    take_turns(&loop);
    while (started)
        pthread_join(helpers[--started], NULL);
}
