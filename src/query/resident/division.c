#include "query/resident/division.h"

#include "query/resident/sizes.h"

const char *resident_use_name(enum resident_use use)
{
    static const char *const names[] = {"heap",  "allocator", "mappings", "stacks",
                                        "files", "shared",    "other"};
    return names[LESSER(use, RESIDENT_OTHER)];
}

static int by_time(const void *first, const void *second)
{
    const struct resident_division *a = first, *b = second;
    return COMPARE(a->time_ns, b->time_ns);
}

void query_resident_divisions(const struct query *query, run_id run,
                              struct resident_divisions *divisions)
{
    const struct store *store = query->store;
    const thread_id *threads = query_process_threads(query);
    AUTO(map_free) struct map index_by_time = {0};
    vector_reserve(divisions, divisions->count + 1);
    process_id process = 0;
    uint64_t process_bytes = 0, largest_bytes = 0;
    table_for_each (part, resident_part, store) {
        if (!threads[part->process] || process_at(store, part->process)->run != run ||
            !query_keeps_time(query, threads[part->process], part->time_ns))
            continue;
        struct map_entry *index = map_insert(&index_by_time, part->time_ns);
        if (!index->value) {
            vector_push(divisions,
                        (struct resident_division){run, part->time_ns, .first = part->process});
            index->value = divisions->count;
            process = 0;
            largest_bytes = 0;
        }
        struct resident_division *division = &divisions->items[index->value - 1];
        if (part->process != process) {
            process = part->process;
            process_bytes = 0;
            division->processes++;
        }
        process_bytes += part->bytes;
        if (process_bytes >= largest_bytes) {
            largest_bytes = process_bytes;
            division->largest = process;
        }
        uint64_t bytes = process == division->first ? part->bytes : part->unique_bytes;
        division->bytes[LESSER((unsigned)part->use, RESIDENT_OTHER)] += bytes;
        division->total_bytes += bytes;
        division->agent_bytes += part->use == RESIDENT_AGENT ? bytes : 0;
        division->bytes_without_agent += part->has_agent ? 0 : bytes;
    }
    vector_sort(divisions, by_time);
}

bool query_resident_peak(const struct query *query, run_id run, struct resident_division *peak)
{
    AUTO(vector_free) struct resident_divisions divisions = {0};
    query_resident_divisions(query, run, &divisions);
    uint64_t greatest = 0;
    vector_for_each (division, &divisions)
        greatest = GREATER(greatest, division->total_bytes - division->agent_bytes);
    vector_for_each (division, &divisions)
        if (!resident_exceeds(greatest, division->total_bytes - division->agent_bytes)) {
            *peak = *division;
            return true;
        }
    return false;
}

void query_resident_samples(const struct query *query, const struct resident_division *division,
                            struct resident_samples *samples)
{
    const struct store *store = query->store;
    const thread_id *threads = query_process_threads(query);
    table_for_each (row, resident_stack, store) {
        if (row->time_ns != division->time_ns || !row->thread || !row->stack)
            continue;
        process_id process = thread_at(store, row->thread)->process;
        uint64_t bytes = process == division->first ? row->bytes : row->unique_bytes;
        if (bytes && threads[process] && process_at(store, process)->run == division->run)
            vector_push(samples, (struct sample){row->time_ns, bytes, row->thread, row->stack,
                                                 .count = row->count});
    }
}
