#include "query/heap/history.h"

#include "base/search.h"
#include "base/sort.h"
#include "query/cache.h"
#include "query/select/ranges.h"
#include "store/tables/property.h"
#include "store/tables/resident/resident_part.h"

struct kept_changes {
    struct heap_histories histories;
    struct VECTOR(const struct heap_change *) changes; /* by run, and then by time */
};

bool store_has_heap(const struct store *store)
{
    table_for_each (property, property, store)
        if (!strcmp(text_at(store, property->name), PROPERTY_HEAP))
            return true;
    return false;
}

struct error *heap_not_sampled(const struct store *store, const char *what)
{
    if (resident_part_end(store) > 1)
        return error_new(
            "this profile has no '%s', because allocations cannot be seen in a running "
            "process or a static program. It has --view resident, and --metric "
            "resident for who first touched the pages",
            what);
    return error_new(
        "this profile has no '%s', because it was not recorded with --heap. Use: dwell "
        "record --heap -- PROGRAM",
        what);
}

bool query_keeps_change(const struct query *query, const struct heap_change *change)
{
    return query_keeps_thread(query, change->thread) && query_keeps_stack(query, change->stack);
}

bool query_keeps_allocation(const struct query *query, const struct heap_change *change)
{
    return change->allocated && query_keeps_change(query, change) &&
           query_keeps_time(query, change->thread, change->time_ns);
}

/* A sum may lose blocks as well as gain them, so the count wraps around as a signed one would. */
static struct amount estimate(const struct heap_change *change, int64_t sampled, double each,
                              double chance)
{
    return (struct amount){(double)sampled * each, (double)sampled * each * each * (1 - chance),
                           change->interval > 1 ? (uint64_t)sampled : 0};
}

struct amount heap_bytes(const struct heap_change *change, int64_t sampled)
{
    double chance = heap_chance(change->size, change->interval);
    return estimate(change, sampled, round((double)change->size / chance), chance);
}

struct amount heap_blocks(const struct heap_change *change, int64_t sampled)
{
    double chance = heap_chance(change->size, change->interval);
    return estimate(change, sampled, 1 / chance, chance);
}

int64_t heap_held_by(const struct heap_history *history, size_t index, enum heap_moment moment)
{
    const struct heap_change *change = history->changes[index];
    if (moment == MOMENT_PEAK)
        return index < history->peak_count ? heap_change_net(change) : 0;
    bool is_left = history->reaches_end && change->time_ns >= history->from_ns;
    return (int64_t)((uint64_t)heap_change_net(change) + (is_left ? change->abandoned : 0));
}

/* What is held after the changes of one time lasts until the next. */
static void find_peak(struct heap_history *history, const struct time_ranges *ranges)
{
    double held = 0;
    size_t range = 0;
    for (size_t i = 0; i < history->count; i++) {
        const struct heap_change *change = history->changes[i];
        held += heap_bytes(change, heap_change_net(change)).weight;
        uint64_t until = i + 1 < history->count ? history->changes[i + 1]->time_ns : UINT64_MAX;
        while (range + 1 < ranges->count && ranges->items[range].end_ns <= change->time_ns)
            range++;
        if (until == change->time_ns || held <= history->peak_bytes ||
            until <= ranges->items[range].start_ns)
            continue;
        history->peak_bytes = held;
        history->peak_ns = GREATER(change->time_ns, ranges->items[range].start_ns);
        history->peak_count = i + 1;
    }
}

static void cut_to_selection(const struct query *query, struct heap_history *history)
{
    const struct heap_change **changes = history->changes;
    uint64_t end_ns = GREATER(run_at(query->store, history->run)->wall_ns,
                              history->count ? changes[history->count - 1]->time_ns : 0);
    AUTO(vector_free) struct time_ranges ranges = {0};
    query_kept_ranges(query, history->run, &ranges);
    if (!ranges.count || ranges.items->start_ns > end_ns) {
        history->count = 0;
        return;
    }
    uint64_t to_ns = vector_last(&ranges)->end_ns;
    history->from_ns = history->peak_ns = ranges.items->start_ns;
    history->to_ns = LESSER(to_ns, end_ns);
    history->reaches_end = to_ns >= end_ns;
    history->count = (size_t)PARTITION_POINT(i, history->count, changes[i]->time_ns < to_ns);
    for (size_t i = 0; i < history->count; i++)
        history->interval = GREATER(history->interval, changes[i]->interval);
    find_peak(history, &ranges);
}

static int by_run_and_time(const void *first, const void *second, void *store)
{
    const struct heap_change *const *a = first, *const *b = second;
    run_id one = thread_run(store, (*a)->thread), other = thread_run(store, (*b)->thread);
    return COMPARE(one, other) ?: COMPARE((*a)->time_ns, (*b)->time_ns);
}

static void gather(const struct query *query, struct kept_changes *kept)
{
    const struct store *store = query->store;
    AUTO_FREE bool *keeps_process = xcalloc(process_end(store), sizeof *keeps_process);
    for (thread_id id = 1; id < thread_end(store); id++)
        keeps_process[thread_at(store, id)->process] |= query_keeps_thread(query, id);
    vector_reserve(&kept->changes, heap_change_end(store));
    table_for_each (change, heap_change, store)
        if (change->stack && keeps_process[thread_at(store, change->thread)->process])
            vector_push(&kept->changes, change);
    vector_sort_nearly_ordered(&kept->changes, by_run_and_time, store);

    AUTO_FREE uint64_t *intervals = xcalloc(run_end(store), sizeof *intervals);
    table_for_each (property, property, store)
        if (!strcmp(text_at(store, property->name), PROPERTY_HEAP))
            intervals[property->run] = GREATER(property->number, 1);
    size_t at = 0;
    for (run_id run = 1; run < run_end(store); run++) {
        struct heap_history history = {run, kept->changes.items + at, .interval = intervals[run]};
        while (at < kept->changes.count &&
               thread_run(store, kept->changes.items[at]->thread) == run)
            at++, history.count++;
        if (!history.interval || !query_keeps_run(query, run))
            continue;
        cut_to_selection(query, &history);
        vector_push(&kept->histories, history);
    }
}

static void release(void *value)
{
    AUTO_FREE struct kept_changes *kept = value;
    vector_free(&kept->histories);
    vector_free(&kept->changes);
}

const struct heap_histories *query_heap_histories(const struct query *query)
{
    void **place = query_place(query, release);
    if (!*place)
        gather(query, *place = xcalloc(1, sizeof(struct kept_changes)));
    return &((struct kept_changes *)*place)->histories;
}
