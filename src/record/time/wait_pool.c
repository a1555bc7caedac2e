#include "record/time/wait_pool.h"

#include "base/clock.h"

/* Up to 67 ms. A longer wait that was missed is too rare a thing to be like others. */
enum {
    BANDS = 26
};

#define BRIEF_WAIT MILLISECOND
/* Brief waits that begin within this time share a row. */
#define ROW_WIDTH (16 * MILLISECOND)

void wait_charge(struct charger *charger, thread_id thread, const struct wait *wait)
{
    struct sample blocked = {wait->start, wait->blocked_ns, thread, wait->stack, wait->measure, 1};
    struct sample woken = {wait->start + wait->blocked_ns,
                           wait->runnable_ns,
                           thread,
                           wait->stack,
                           charger_runnable(charger),
                           1};
    if (wait->stack) {
        charger_add_sample(charger, blocked);
        charger_add_sample(charger, woken);
        return;
    }
    blocked.measure = measure_of_wait(charger->store, WAIT_UNKNOWN, "", 0);
    blocked.count = woken.count = 0;
    charger_add_marker(charger, blocked, MARKER_NO_STACK);
    charger_add_marker(charger, woken, MARKER_NO_STACK);
}

void wait_pool_add(struct wait_pool *pool, struct charger *charger, thread_id thread,
                   const struct wait *wait)
{
    uint64_t length = wait->blocked_ns + wait->runnable_ns;
    int band = 63 - __builtin_clzll(length | 1);
    if (band >= BANDS || (wait->stack && !pool->bands)) {
        wait_charge(charger, thread, wait);
        return;
    }
    if (!pool->bands)
        pool->bands = xcalloc(BANDS, sizeof *pool->bands);
    __typeof__(pool->bands) peers = &pool->bands[band];
    if (length < BRIEF_WAIT && peers->count &&
        wait->start < vector_last(peers)->start + ROW_WIDTH) {
        vector_last(peers)->blocked_ns += wait->blocked_ns;
        vector_last(peers)->runnable_ns += wait->runnable_ns;
    } else {
        vector_push(peers, *wait);
    }
    if (!wait->stack)
        return;
    /* Whom one wait was for says nothing of the others. */
    struct measure common = *measure_at(charger->store, wait->measure);
    common.awaited = 0;
    measure_id measure = measure_intern(charger->store, &common);
    vector_for_each (peer, peers) {
        if (!peer->stack || length < BRIEF_WAIT)
            peer->measure = measure;
        peer->stack = wait->stack;
        wait_charge(charger, thread, peer);
    }
    peers->count = 0;
}

void wait_pool_expire(struct wait_pool *pool, struct charger *charger, thread_id thread,
                      uint64_t time)
{
    for (size_t band = 0; pool->bands && band < BANDS; band++) {
        size_t kept = 0;
        vector_for_each (wait, &pool->bands[band])
            if (wait->start < time)
                wait_charge(charger, thread, wait);
            else
                pool->bands[band].items[kept++] = *wait;
        pool->bands[band].count = kept;
    }
}

void wait_pool_free(struct wait_pool *pool)
{
    for (size_t band = 0; pool->bands && band < BANDS; band++)
        vector_free(&pool->bands[band]);
    free(TAKE(pool->bands));
}
