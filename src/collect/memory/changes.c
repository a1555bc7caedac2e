#include "collect/memory/changes.h"

#include "base/clock.h"

#define SLICE (10 * MILLISECOND)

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
    uint64_t time_ns = GREATER(changes[end - 1].time_ns, log->earliest_ns);
    log->earliest_ns = time_ns + 1;
    qsort(changes + first, end - first, sizeof *changes, compare_changes);
    while (first < end) {
        struct heap_change sum = changes[first++];
        while (first < end && join(&sum, &changes[first]))
            first++;
        sum.time_ns = time_ns;
        heap_change_add(store, &sum);
    }
}

void change_log_flush(struct change_log *log, struct store *store)
{
    write_together(log, store, 0, log->until_highest);
    write_together(log, store, log->until_highest, log->changes.count);
    log->changes.count = log->until_highest = 0;
    log->level = log->highest = 0;
}

void change_log_add(struct change_log *log, struct store *store, struct heap_change change)
{
    if (log->changes.count && change.time_ns > log->changes.items[0].time_ns + SLICE)
        change_log_flush(log, store);
    vector_push(&log->changes, change);
    log->level += (double)heap_change_net(&change) *
                  round((double)change.size / heap_chance(change.size, change.interval));
    if (log->level > log->highest) {
        log->highest = log->level;
        log->until_highest = log->changes.count;
    }
}
