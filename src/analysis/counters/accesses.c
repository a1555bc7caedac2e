#include "analysis/counters/accesses.h"

/* A later version may have written a source that this one does not know. */
static enum data_source known_source(enum data_source source)
{
    return (unsigned)source < DATA_SOURCE_COUNT ? source : DATA_SOURCE_UNKNOWN;
}

const char *data_source_name(enum data_source source)
{
    static const char *const names[DATA_SOURCE_COUNT] = {
        [DATA_SOURCE_UNKNOWN] = "unknown",
        [DATA_SOURCE_L1] = "L1",
        [DATA_SOURCE_FILL_BUFFER] = "fill buffer",
        [DATA_SOURCE_L2] = "L2",
        [DATA_SOURCE_L3] = "L3",
        [DATA_SOURCE_OTHER_CACHE] = "other cache",
        [DATA_SOURCE_OTHER_CORE] = "other core",
        [DATA_SOURCE_LOCAL_MEMORY] = "local memory",
        [DATA_SOURCE_REMOTE_CACHE] = "remote cache",
        [DATA_SOURCE_REMOTE_MEMORY] = "remote memory",
        [DATA_SOURCE_DEVICE] = "device",
    };
    return names[known_source(source)];
}

static void add_to(struct access_sum *sum, const struct memory_access *access)
{
    sum->samples++;
    sum->accesses += (double)access->weight;
    sum->timed += access->latency ? (double)access->weight : 0;
    sum->cycles += (double)access->weight * access->latency;
}

static int by_cycles(const void *one, const void *other)
{
    const struct access_sum *a = &((const struct access_group *)one)->sum,
                            *b = &((const struct access_group *)other)->sum;
    return a->cycles != b->cycles ? COMPARE(b->cycles, a->cycles)
                                  : COMPARE(b->accesses, a->accesses);
}

void query_accesses(const struct query *query, struct accesses *accesses)
{
    *accesses = (struct accesses){0};
    AUTO(map_free) struct map places = {0}, groups = {0};
    table_for_each (access, memory_access, query->store) {
        if (!query_keeps_time(query, access->thread, access->time_ns) ||
            !query_keeps_stack(query, access->stack))
            continue;
        enum data_source source = known_source(access->source);
        function_id function = query_stack_leaf(query, access->stack);
        struct map_entry *place = map_insert(&places, map_key_pair(function, access->object));
        place->value = place->value ? place->value : places.count;
        struct map_entry *entry =
            map_insert(&groups, map_key_pair(place->value, 2 * source + access->is_store));
        if (!entry->value) {
            vector_push(&accesses->groups,
                        (struct access_group){source, access->is_store, function, access->object,
                                              .lowest_address = UINT64_MAX});
            entry->value = accesses->groups.count;
        }
        struct access_group *group = &accesses->groups.items[entry->value - 1];
        group->lowest_address = LESSER(group->lowest_address, access->address);
        group->highest_address = GREATER(group->highest_address, access->address);
        add_to(&group->sum, access);
        add_to(&accesses->by_source[source], access);
        add_to(&accesses->total, access);
    }
    vector_sort(&accesses->groups, by_cycles);
}

void accesses_free(struct accesses *accesses)
{
    vector_free(&accesses->groups);
}
