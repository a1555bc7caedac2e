#include "query/resident/sizes.h"

#include "base/sort.h"
#include "query/cache.h"

static void free_threads(void *threads)
{
    free(threads);
}

const thread_id *query_process_threads(const struct query *query)
{
    void **place = query_place(query, free_threads);
    if (*place)
        return *place;
    const struct store *store = query->store;
    thread_id *threads = *place = xcalloc(process_end(store), sizeof *threads);
    for (thread_id id = thread_end(store) - 1; id; id--)
        if (query_keeps_thread(query, id))
            threads[thread_at(store, id)->process] = id;
    return threads;
}

static int by_time(const void *first, const void *second, void *context)
{
    (void)context;
    const struct resident_size *a = first, *b = second;
    return COMPARE(a->time_ns, b->time_ns);
}

void query_resident_sizes(const struct query *query, run_id run, process_id process,
                          struct resident_points *points)
{
    const struct store *store = query->store;
    const thread_id *threads = query_process_threads(query);
    AUTO(vector_free) struct VECTOR(struct resident_size) rows = {0};
    AUTO(map_free) struct map levels = {0};
    table_for_each (row, resident_size, store)
        if (threads[row->process] && process_at(store, row->process)->run == run &&
            (!process || row->process == process)) {
            vector_push(&rows, *row);
            struct map_entry *last = map_insert(&levels, row->process);
            last->value = GREATER(last->value, row->time_ns);
        }
    map_for_each (last, &levels) {
        uint64_t end = process_at(store, (process_id)last->key)->end_ns;
        if (end && end < run_at(store, run)->wall_ns)
            vector_push(&rows, (struct resident_size){GREATER(end, last->value),
                                                      .process = (process_id)last->key});
        last->value = 0;
    }
    vector_sort_nearly_ordered(&rows, by_time, NULL);

    uint64_t total = 0, greatest = 0;
    vector_for_each (row, &rows) {
        uint64_t repeated = levels.count > 1 ? LESSER(row->repeated_bytes, row->bytes) : 0;
        struct map_entry *level = map_find(&levels, row->process);
        total += row->bytes - repeated - level->value;
        level->value = row->bytes - repeated;
        /* Processes need not have had their own peaks at once. */
        greatest = GREATER(greatest, row->greatest_bytes);
        if (row < vector_last(&rows) && row[1].time_ns == row->time_ns)
            continue;
        vector_push(points, (struct resident_point){row->time_ns, total, GREATER(total, greatest)});
        greatest = 0;
    }
}
