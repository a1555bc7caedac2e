#include "base/system/pool.h"

#include "base/clock.h"
#include "base/system/thread.h"

#include <sched.h>

enum {
    MOST_HELPERS = 7, /* with more, what the owner must do alone sets the pace */
    CHUNK = 16,
};

#define WINDOW (20 * MILLISECOND)
/* Of the owner's time. */
#define BUSY 0.5
#define CALM 0.2

struct pool {
    bool is_prompt;
    pthread_t threads[MOST_HELPERS];
    size_t started, wanted;
    uint64_t window_began, spent_ns;

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t has_work, is_done;
    void (*work)(void *context, size_t index);
    void *context;
    size_t count, next, finished;
    bool should_end;
};

struct pool *pool_new(bool is_prompt)
{
    struct pool *pool = xmalloc(sizeof *pool);
    *pool = (struct pool){.is_prompt = is_prompt,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .has_work = PTHREAD_COND_INITIALIZER,
                          .is_done = PTHREAD_COND_INITIALIZER};
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->should_end = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}

/* Called, and returns, with the lock. */
static void take_chunks(struct pool *pool)
{
    while (pool->next < pool->count) {
        size_t first = pool->next, end = pool->next = LESSER(first + CHUNK, pool->count);
        pthread_mutex_unlock(&pool->lock);
        for (size_t i = first; i < end; i++)
            pool->work(pool->context, i);
        pthread_mutex_lock(&pool->lock);
        if ((pool->finished += end - first) == pool->count)
            pthread_cond_signal(&pool->is_done);
    }
}

static void *help(void *context)
{
    struct pool *pool = context;
    if (pool->is_prompt)
        thread_become_prompt();
    pthread_mutex_lock(&pool->lock);
    for (take_chunks(pool); !pool->should_end; take_chunks(pool))
        pthread_cond_wait(&pool->has_work, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void add_helper(struct pool *pool)
{
    cpu_set_t cpus[8];
    if (pool->wanted == MOST_HELPERS || sched_getaffinity(0, sizeof cpus, cpus) ||
        (int)pool->wanted + 1 >= CPU_COUNT_S(sizeof cpus, cpus))
        return;
    if (pool->wanted == pool->started) {
        AUTO_ERROR struct error *error = thread_start(&pool->threads[pool->started], help, pool);
        pool->started += !error;
    }
    pool->wanted += pool->wanted < pool->started;
}

void pool_note_work(struct pool *pool, uint64_t now, uint64_t spent_ns)
{
    pool->spent_ns += spent_ns;
    if (now < pool->window_began + WINDOW)
        return;
    double share = (double)pool->spent_ns / (double)(now - pool->window_began);
    if (share > BUSY)
        add_helper(pool);
    else if (share < CALM && pool->wanted)
        pool->wanted--;
    pool->window_began = now;
    pool->spent_ns = 0;
}

size_t pool_helpers(const struct pool *pool)
{
    return pool->wanted;
}

void pool_run(struct pool *pool, size_t count, void (*work)(void *context, size_t index),
              void *context)
{
    pthread_mutex_lock(&pool->lock);
    pool->work = work;
    pool->context = context;
    pool->count = count;
    pool->next = pool->finished = 0;
    for (size_t i = 0; i < pool->wanted && (i + 1) * CHUNK < count; i++)
        pthread_cond_signal(&pool->has_work);
    take_chunks(pool);
    while (pool->finished < count)
        pthread_cond_wait(&pool->is_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
