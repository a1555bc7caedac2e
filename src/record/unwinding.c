#include "record/unwinding.h"

#include "base/clock.h"
#include "base/system/pool.h"
#include "process/frames.h"

enum {
    BATCH = 512
};

struct batched_event {
    struct event *event;
    const struct address_space *space; /* NULL: it is not to be walked */
    struct unwind_result walk;
};

struct unwinding {
    struct event_queue *queue;
    const struct tasks *tasks;
    struct pool *pool;
    uint64_t working_since; /* 0 between two steps of the recorder */
    struct batched_event *batch;
    size_t count, taken;
};

struct unwinding *unwinding_new(struct event_queue *queue, const struct tasks *tasks)
{
    return xmemdup(&(struct unwinding){queue, tasks, .pool = pool_new(false)},
                   sizeof(struct unwinding));
}

void unwinding_free(struct unwinding *unwinding)
{
    if (!unwinding)
        return;
    pool_free(unwinding->pool);
    for (size_t i = 0; unwinding->batch && i < BATCH; i++)
        unwind_result_free(&unwinding->batch[i].walk);
    free(unwinding->batch);
    free(unwinding);
}

static bool changes_mappings(const struct event *event)
{
    return event->type == EVENT_MAP || event->type == EVENT_EXEC ||
           (event->type == EVENT_FORK && event->pid == event->tid);
}

/* NULL unless it will be the same when the event is delivered. */
static const struct address_space *
settled_space(const struct tasks *tasks, const struct map *changed, const struct event *event)
{
    if (event->type != EVENT_SAMPLE || map_find(changed, event->pid))
        return NULL;
    const struct live_process *process = map_pointer(&tasks->processes, event->pid);
    return process && !process->space.reviews_due ? &process->space : NULL;
}

static void walk(void *batch, size_t index)
{
    struct batched_event *entry = (struct batched_event *)batch + index;
    if (entry->space && frames_walk_ahead(entry->space, &entry->event->sample.state, &entry->walk))
        entry->event->sample.state.walked = &entry->walk;
}

static void fill_batch(struct unwinding *unwinding)
{
    if (!unwinding->batch)
        unwinding->batch = xcalloc(BATCH, sizeof *unwinding->batch);
    AUTO(map_free) struct map changed = {0};
    for (struct event *event;
         unwinding->count < BATCH && (event = event_queue_take(unwinding->queue));) {
        if (changes_mappings(event))
            map_insert(&changed, event->pid);
        unwinding->batch[unwinding->count].space = settled_space(unwinding->tasks, &changed, event);
        unwinding->batch[unwinding->count++].event = event;
    }
    pool_run(unwinding->pool, unwinding->count, walk, unwinding->batch);
}

static void note_work(struct unwinding *unwinding, bool goes_on)
{
    uint64_t now = clock_now();
    pool_note_work(unwinding->pool, now,
                   unwinding->working_since ? now - unwinding->working_since : 0);
    unwinding->working_since = goes_on ? now : 0;
}

struct event *unwinding_take(struct unwinding *unwinding)
{
    if (!unwinding->working_since ||
        unwinding->taken == (unwinding->count ? unwinding->count : BATCH)) {
        note_work(unwinding, true);
        unwinding->count = unwinding->taken = 0;
        if (pool_helpers(unwinding->pool))
            fill_batch(unwinding);
    }
    struct event *event = unwinding->count ? unwinding->batch[unwinding->taken].event
                                           : event_queue_take(unwinding->queue);
    unwinding->taken++;
    if (!event)
        note_work(unwinding, false);
    return event;
}
