#include "collect/python/gil.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/search.h"
#include "collect/python/reader.h"
#include "collect/python/walk/snapshot.h"
#include "store/tables/locks/contention.h"

#include <math.h>

/* A wait gets its row within this time. */
#define MEMORY_NS (3 * SECOND)

struct gil_hold {
    uint64_t from_ns, until_ns;
    thread_id thread;
    stack_id stack;
    double charged_ns; /* since the last flush */
};

struct gil {
    lock_id lock;                         /* once it has been waited for */
    struct VECTOR(struct gil_hold) holds; /* in order, without overlaps */
    bool holder_is_blocked;               /* so the last hold goes on */
};

static uint64_t key_of(const struct gil_log *log, thread_id thread, uint64_t address)
{
    return hash_mix(hash_mix(0, thread_at(log->host->store, thread)->process), address);
}

static struct gil *gil_of(struct gil_log *log, thread_id thread, uint64_t address)
{
    struct map_entry *entry = map_insert(&log->gils, key_of(log, thread, address));
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct gil));
    return entry->pointer;
}

void gil_log_note(struct gil_log *log, const struct event *event, const struct event_place *place)
{
    bool is_blocked = event->type == EVENT_BLOCKED;
    log->now_ns = GREATER(log->now_ns, host_time(log->host, event->time));
    if (!place->stack || (!is_blocked && event->type != EVENT_SAMPLE))
        return;
    const struct thread_state *state = is_blocked ? &event->blocked.state : &event->sample.state;
    struct python_snapshot head;
    if (state->script.size < sizeof head)
        return;
    memcpy(&head, state->script.bytes, sizeof head);
    struct gil *gil = gil_of(log, place->thread, head.gil);
    struct gil_hold *last = gil->holds.count ? vector_last(&gil->holds) : NULL;
    if (last && gil->holder_is_blocked && (head.holds_gil || last->thread == place->thread)) {
        last->until_ns = log->now_ns;
        gil->holder_is_blocked = false;
    }
    if (!head.holds_gil)
        return;
    /* A sample stands for the time before it. */
    uint64_t from = log->now_ns - (is_blocked ? 0 : LESSER(event->sample.weight, log->now_ns));
    from = GREATER(from, last ? last->until_ns : 0);
    vector_push(&gil->holds,
                (struct gil_hold){from, log->now_ns, place->thread, .stack = place->stack});
    gil->holder_is_blocked = is_blocked;
}

static double overlap(const struct gil_hold *hold, const struct sample *wait)
{
    uint64_t from = GREATER(hold->from_ns, wait->time_ns),
             until = LESSER(hold->until_ns, wait->time_ns + wait->weight);
    return hold->thread != wait->thread && from < until ? (double)(until - from) : 0;
}

/* Holders that wait for a core are not sampled, so those that were seen share the whole wait. */
static void charge_holders(struct gil *gil, const struct sample *wait)
{
    struct gil_hold *holds = gil->holds.items;
    size_t first = PARTITION_POINT(i, gil->holds.count, holds[i].until_ns <= wait->time_ns);
    size_t end = first;
    double seen = 0;
    for (; end < gil->holds.count && holds[end].from_ns < wait->time_ns + wait->weight; end++)
        seen += overlap(&holds[end], wait);
    for (size_t i = first; seen && i < end; i++)
        holds[i].charged_ns += (double)wait->weight * overlap(&holds[i], wait) / seen;
}

static void add_wait(struct gil_log *log, const struct sample *wait, const struct measure *measure)
{
    struct store *store = log->host->store;
    struct gil *gil = gil_of(log, wait->thread, measure->address);
    if (!gil->lock)
        gil->lock =
            lock_add(store, &(struct lock){.process = thread_at(store, wait->thread)->process,
                                           .kind = LOCK_INTERPRETER,
                                           .address = measure->address,
                                           .symbol = measure->object});
    contention_add(store, &(struct contention){wait->time_ns + wait->weight, wait->weight,
                                               gil->lock, wait->thread, .stack = wait->stack});
    charge_holders(gil, wait);
}

static void flush_holds(struct gil_log *log, struct gil *gil)
{
    size_t kept = 0;
    vector_for_each (hold, &gil->holds) {
        if (hold->charged_ns >= 1)
            contention_add(log->host->store,
                           &(struct contention){hold->until_ns, (uint64_t)llround(hold->charged_ns),
                                                gil->lock, hold->thread, hold->stack, true});
        hold->charged_ns = 0;
        if (hold->until_ns + MEMORY_NS > log->now_ns)
            gil->holds.items[kept++] = *hold;
    }
    gil->holds.count = kept;
    if (!kept)
        vector_free(&gil->holds);
}

void gil_log_flush(struct gil_log *log)
{
    struct store *store = log->host->store;
    if (!log->gils.count)
        return;
    map_for_each (entry, &log->gils) {
        struct gil *gil = entry->pointer;
        if (gil->holder_is_blocked && thread_at(store, vector_last(&gil->holds)->thread)->end_ns)
            gil->holder_is_blocked = false;
        if (gil->holder_is_blocked)
            vector_last(&gil->holds)->until_ns = log->now_ns;
    }
    table_for_each (sample, sample, store) {
        const struct measure *measure = measure_at(store, sample->measure);
        if (measure->wait == WAIT_LOCK && !strcmp(text_at(store, measure->object), GIL_NAME) &&
            thread_run(store, sample->thread) == log->host->run)
            add_wait(log, sample, measure);
    }
    AUTO(vector_free) struct VECTOR(uint64_t) unused = {0};
    map_for_each (entry, &log->gils) {
        struct gil *gil = entry->pointer;
        flush_holds(log, gil);
        if (!gil->holds.count && !gil->lock)
            vector_push(&unused, entry->key);
    }
    vector_for_each (key, &unused) {
        free(map_pointer(&log->gils, *key));
        map_remove(&log->gils, *key);
    }
}

void gil_log_keep_rows(const struct gil_log *log, struct live_rows *live)
{
    map_for_each (entry, &log->gils) {
        const struct gil *gil = entry->pointer;
        vector_for_each (hold, &gil->holds) {
            live_rows_add(live, &lock_schema, gil->lock);
            live_rows_add(live, &thread_schema, hold->thread);
            live_rows_add(live, &stack_schema, hold->stack);
        }
    }
}

static bool has_live_lock(void *live, struct map_entry *entry)
{
    if (live_rows_has(live, &lock_schema, ((const struct gil *)entry->pointer)->lock))
        return true;
    free(entry->pointer);
    return false;
}

void gil_log_forget_rows(struct gil_log *log, const struct live_rows *live)
{
    map_retain(&log->gils, has_live_lock, (void *)live);
}

void gil_log_free(struct gil_log *log)
{
    map_for_each (entry, &log->gils) {
        vector_free(&((struct gil *)entry->pointer)->holds);
        free(entry->pointer);
    }
    map_free(&log->gils);
}
