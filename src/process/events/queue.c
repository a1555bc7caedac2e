#include "process/events/queue.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/vector.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    USUAL_ROOM = 64 << 20,
    WAKE_BYTES = 1 << 20
};

struct queued_event {
    uint64_t time, order;
    struct event *event;
};

struct queued_events VECTOR(struct queued_event);

struct event_queue {
    pthread_mutex_t lock;
    struct queued_events pushed; /* these three are under the lock */
    uint64_t horizon, next_order;
    size_t pushed_bytes;

    struct queued_events sorted; /* the taker's own, from `taken` on */
    size_t taken;
    uint64_t sorted_horizon, limit;

    _Atomic size_t bytes, room;
    _Atomic bool woken;
    int descriptor;
    void (*observe)(void *context, const struct event *event);
    void *observer;
};

struct event_queue *event_queue_new(void)
{
    struct event_queue *queue = xcalloc(1, sizeof *queue);
    pthread_mutex_init(&queue->lock, NULL);
    queue->limit = UINT64_MAX;
    queue->room = USUAL_ROOM;
    queue->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return queue;
}

void event_queue_free(struct event_queue *queue)
{
    if (!queue)
        return;
    event_queue_advance(queue, UINT64_MAX);
    event_queue_limit(queue, UINT64_MAX);
    for (struct event *event; (event = event_queue_take(queue));)
        free(event);
    vector_free(&queue->pushed);
    vector_free(&queue->sorted);
    pthread_mutex_destroy(&queue->lock);
    close(queue->descriptor);
    free(queue);
}

static size_t event_bytes(const struct event *event)
{
    bool is_sample = event_type_is_sample(event->type);
    const struct thread_state *state = is_sample                      ? &event->sample.state
                                       : event->type == EVENT_BLOCKED ? &event->blocked.state
                                                                      : NULL;
    return state
               ? sizeof *event + state->stacks[0].size + state->stacks[1].size + state->script.size
               : 128;
}

void event_queue_observe(struct event_queue *queue,
                         void (*observe)(void *context, const struct event *event), void *context)
{
    queue->observe = observe;
    queue->observer = context;
}

void event_queue_show(const struct event_queue *queue, const struct event *event)
{
    if (queue->observe)
        queue->observe(queue->observer, event);
}

void event_queue_push(struct event_queue *queue, struct event *event)
{
    event_queue_show(queue, event);
    size_t bytes = event_bytes(event);
    atomic_fetch_add_explicit(&queue->bytes, bytes, memory_order_relaxed);
    pthread_mutex_lock(&queue->lock);
    vector_push(&queue->pushed, (struct queued_event){event->time, queue->next_order++, event});
    queue->pushed_bytes += bytes;
    pthread_mutex_unlock(&queue->lock);
}

void event_queue_advance(struct event_queue *queue, uint64_t time)
{
    pthread_mutex_lock(&queue->lock);
    queue->horizon = GREATER(queue->horizon, time);
    bool piling_up = queue->pushed_bytes >= WAKE_BYTES;
    pthread_mutex_unlock(&queue->lock);
    if (piling_up)
        event_queue_wake(queue);
}

static int compare_entries(const void *one, const void *other)
{
    const struct queued_event *first = one, *second = other;
    return first->time != second->time ? COMPARE(first->time, second->time)
                                       : COMPARE(first->order, second->order);
}

static bool is_sorted(const struct queued_events *entries)
{
    for (size_t i = 1; i < entries->count; i++)
        if (entries->items[i].time < entries->items[i - 1].time)
            return false;
    return true;
}

/* Takes over what was pushed a batch at a time, so that the lock is seldom fought for. */
static void refill(struct event_queue *queue)
{
    eventfd_t ignored;
    if (atomic_load(&queue->woken) && !eventfd_read(queue->descriptor, &ignored))
        atomic_store(&queue->woken, false);

    struct queued_events *sorted = &queue->sorted;
    pthread_mutex_lock(&queue->lock);
    size_t left = sorted->count - queue->taken, fresh = queue->pushed.count;
    if (fresh) {
        vector_reserve(sorted, left + fresh);
        memmove(sorted->items, sorted->items + queue->taken, left * sizeof *sorted->items);
        memcpy(sorted->items + left, queue->pushed.items, fresh * sizeof *sorted->items);
        sorted->count = left + fresh;
        queue->taken = queue->pushed.count = queue->pushed_bytes = 0;
    }
    queue->sorted_horizon = queue->horizon;
    pthread_mutex_unlock(&queue->lock);
    if (fresh && !is_sorted(sorted))
        vector_sort(sorted, compare_entries);
}

uint64_t event_queue_reached(const struct event_queue *queue)
{
    return LESSER(queue->sorted_horizon, queue->limit);
}

static bool has_due_entry(const struct event_queue *queue)
{
    return queue->taken < queue->sorted.count &&
           queue->sorted.items[queue->taken].time <= event_queue_reached(queue);
}

void event_queue_limit(struct event_queue *queue, uint64_t time)
{
    queue->limit = time;
    /* Or what was left over would be taken before earlier events that were pushed since. */
    refill(queue);
}

struct event *event_queue_take(struct event_queue *queue)
{
    if (!has_due_entry(queue))
        refill(queue);
    if (!has_due_entry(queue))
        return NULL;
    struct event *event = queue->sorted.items[queue->taken++].event;
    atomic_fetch_sub_explicit(&queue->bytes, event_bytes(event), memory_order_relaxed);
    return event;
}

void event_queue_wake(struct event_queue *queue)
{
    if (!atomic_exchange(&queue->woken, true))
        eventfd_write(queue->descriptor, 1);
}

int event_queue_descriptor(const struct event_queue *queue)
{
    return queue->descriptor;
}

void event_queue_add_room(struct event_queue *queue, size_t bytes)
{
    queue->room += bytes;
}

double event_queue_fullness(const struct event_queue *queue)
{
    return (double)queue->bytes / (double)queue->room;
}

bool event_queue_is_full(struct event_queue *queue)
{
    return queue->bytes > queue->room;
}

void event_queue_vwarn(struct event_queue *queue, const char *format, va_list arguments)
{
    AUTO(buffer_free) struct buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    event_queue_push(queue, event_new_named(EVENT_WARNING, 0, 0, clock_now(), buffer_text(&text)));
}

void event_queue_warn(struct event_queue *queue, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    event_queue_vwarn(queue, format, arguments);
    va_end(arguments);
}
