#include "collect/memory/changes.h"

#include "base/clock.h"

#define SLICE (10 * MILLISECOND)

enum {
    LOOKED_BACK = 64 /* changes */
};

static int compare_changes(const void *one, const void *other)
{
    const struct heap_change *a = one, *b = other;
    return a->stack != b->stack         ? COMPARE(a->stack, b->stack)
           : a->size != b->size         ? COMPARE(a->size, b->size)
           : a->interval != b->interval ? COMPARE(a->interval, b->interval)
           : a->thread != b->thread     ? COMPARE(a->thread, b->thread)
           : a->kind != b->kind         ? COMPARE(a->kind, b->kind)
                                        : COMPARE(a->lifetime_bits, b->lifetime_bits);
}

static bool join(struct heap_change *sum, const struct heap_change *change)
{
    if (!heap_change_is_alike(sum, change) ||
        (sum->freed && change->freed && sum->lifetime_bits != change->lifetime_bits))
        return false;
    sum->lifetime_bits = GREATER(sum->lifetime_bits, change->lifetime_bits);
    sum->allocated += change->allocated;
    sum->freed += change->freed;
    sum->abandoned += change->abandoned;
    sum->carried_in += change->carried_in;
    sum->carried_out += change->carried_out;
    return true;
}

static void write_together(struct change_log *log, struct store *store, size_t first, size_t end)
{
    if (first == end)
        return;
    struct heap_change *changes = log->changes.items;
    uint64_t time_ns =
        GREATER(changes[end - 1].time_ns / MICROSECOND * MICROSECOND, log->earliest_ns);
    log->earliest_ns = time_ns + MICROSECOND;
    qsort(changes + first, end - first, sizeof *changes, compare_changes);
    while (first < end) {
        struct heap_change sum = changes[first++];
        while (first < end && join(&sum, &changes[first]))
            first++;
        sum.time_ns = time_ns;
        heap_change_add(store, &sum);
    }
}

/* How many of the changes lead to the most that was held. */
static size_t count_until_highest(const struct change_log *log)
{
    double level = 0, highest = 0;
    size_t count = 0;
    for (size_t i = 0; i < log->changes.count; i++) {
        const struct heap_change *change = &log->changes.items[i];
        level += (double)heap_change_net(change) *
                 round((double)change->size / heap_chance(change->size, change->interval));
        if (level > highest) {
            highest = level;
            count = i + 1;
        }
    }
    return count;
}

void change_log_flush(struct change_log *log, struct store *store)
{
    size_t until_highest = count_until_highest(log);
    write_together(log, store, 0, until_highest);
    write_together(log, store, until_highest, log->changes.count);
    log->changes.count = 0;
}

/* A small sampled block stands for many. If it is freed before its thread's next sample, those many
 * were not alive at once, and yet the peak would always be found while it lived. So it counts as
 * allocated and freed in one instant. */
static bool undoes_last_sample(struct change_log *log, const struct heap_change *change)
{
    if (!change->freed || heap_chance(change->size, change->interval) >= 0.5)
        return false;
    for (size_t back = 1; back <= LESSER(log->changes.count, LOOKED_BACK); back++) {
        struct heap_change *last = &log->changes.items[log->changes.count - back];
        if (last->allocated && last->thread == change->thread)
            return !last->freed && change->time_ns <= last->time_ns + SLICE && join(last, change);
    }
    return false;
}

void change_log_add(struct change_log *log, struct store *store, struct heap_change change)
{
    if (undoes_last_sample(log, &change))
        return;
    if (log->changes.count && change.time_ns > log->changes.items[0].time_ns + SLICE)
        change_log_flush(log, store);
    vector_push(&log->changes, change);
}
