#include "base/search.h"
#include "base/string_map.h"
#include "page/part/cutting.h"
#include "query/select/ranges.h"
#include "store/tables/memory/heap_change.h"
#include "store/tables/resident/resident_size.h"

struct heap_changes VECTOR(struct heap_change);

/* All that one stack did in a stretch of time that is left out becomes one row at its end. */
static void carry(struct heap_changes *carried, struct string_map *index,
                  const struct heap_change *change, uint64_t until_ns)
{
    struct string_key key = {
        &change->interval,
        sizeof change->interval,
        {map_key_pair(change->thread, change->stack), change->size, change->kind, until_ns}};
    struct map_entry *entry = string_map_insert(index, key);
    if (!entry->value) {
        vector_push(carried,
                    (struct heap_change){until_ns - 1, change->size, change->interval,
                                         change->thread, change->stack, .kind = change->kind});
        entry->value = carried->count;
    }
    carried->items[entry->value - 1].carried_in += (uint64_t)heap_change_net(change);
}

static void cut_heap(const struct cutting *cutting)
{
    const struct query *query = cutting->query;
    struct store *store = cutting->store;
    AUTO_FREE struct time_ranges *times = xcalloc(run_end(store), sizeof *times);
    for (run_id id = 1; id < run_end(store) && heap_change_end(store) > 1; id++)
        query_kept_ranges(query, id, &times[id]);
    AUTO(vector_free) struct heap_changes kept = {0}, carried = {0};
    AUTO(string_map_free) struct string_map index = {0};
    vector_reserve(&carried, 1);
    table_for_each (change, heap_change, store) {
        const struct time_ranges *ranges = &times[thread_run(store, change->thread)];
        size_t at = PARTITION_POINT(i, ranges->count, ranges->items[i].end_ns <= change->time_ns);
        if (at == ranges->count || !query_keeps_thread(query, change->thread) ||
            !query_keeps_stack(query, change->stack))
            continue;
        if (change->time_ns >= ranges->items[at].start_ns)
            vector_push(&kept, *change);
        else
            carry(&carried, &index, change, ranges->items[at].start_ns);
    }
    for (run_id id = 1; id < run_end(store); id++)
        vector_free(&times[id]);
    vector_for_each (change, &carried) {
        int64_t net = (int64_t)change->carried_in;
        change->carried_in = (uint64_t)GREATER(net, 0);
        change->carried_out = (uint64_t)GREATER(-net, 0);
        if (net)
            vector_push(&kept, *change);
    }
    store_clear(store, &heap_change_schema);
    vector_for_each (change, &kept) {
        cutting->threads[change->thread] = true;
        heap_change_add(store, change);
    }
}

/* A size holds until the next, so the last one before the selected time moves to its start. */
static void advance_sizes(const struct cutting *cutting)
{
    struct store *store = cutting->store;
    uint64_t start_ns = query_window(cutting->query).start_ns;
    AUTO_FREE row_id *last = xcalloc(process_end(store), sizeof *last);
    for (row_id id = 1; id < resident_size_end(store); id++) {
        const struct resident_size *size = resident_size_at(store, id);
        if (size->time_ns <= start_ns &&
            size->time_ns >= resident_size_at(store, last[size->process])->time_ns)
            last[size->process] = id;
    }
    for (process_id id = 1; id < process_end(store); id++)
        if (last[id] && resident_size_at(store, last[id])->time_ns < start_ns) {
            struct resident_size *size = resident_size_edit(store, last[id]);
            size->time_ns = start_ns;
            size->greatest_bytes = size->bytes;
        }
}

void cut_memory(const struct cutting *cutting)
{
    cut_heap(cutting);
    advance_sizes(cutting);
}
