#include "query/waits.h"

#include "base/hash.h"

#include <math.h>

/* A wait that stalls the program for less than this share of its own length is idle. */
#define IDLE_BELOW 0.1

static int compare_groups(const void *left, const void *right)
{
    const struct wait_group *a = left, *b = right;
    if (a->idle != b->idle)
        return COMPARE(a->idle, b->idle);
    return a->idle ? COMPARE(b->wait_ns, a->wait_ns) : COMPARE(b->delay_ns, a->delay_ns);
}

static struct program_call call_of(const struct store *store, struct map *calls, stack_id stack)
{
    struct map_entry *entry = map_insert(calls, stack);
    if (!entry->value) {
        struct program_call call = stack_program_call(store, stack);
        entry->value = map_key_pair(call.site, call.callee);
    }
    return (struct program_call){(site_id)(entry->value >> 32), (function_id)entry->value};
}

void query_waits(const struct query *query, const struct timeline *timeline,
                 struct wait_groups *groups)
{
    const struct store *store = query->store;
    struct query_metric metric;
    if (!query_find_metric(query, METRIC_WAIT, &metric))
        return;

    AUTO(map_free) struct map calls = {0}, index = {0}, members = {0};
    table_for_each (sample, sample, store) {
        struct amount amount;
        if (!query_weigh(query, &metric, sample, &amount) || !sample->weight)
            continue;
        const struct measure *measure = measure_at(store, sample->measure);
        struct program_call call = call_of(store, &calls, sample->stack);
        function_id function = site_at(store, call.site)->function;
        struct map_entry *entry = map_insert(
            &index, hash_mix(map_key_pair(function, measure->object), 0) + measure->wait);
        if (!entry->value) {
            vector_push(groups, (struct wait_group){.kind = measure->wait,
                                                    .object = measure->object,
                                                    .function = function});
            entry->value = groups->count;
        }
        struct wait_group *group = &groups->items[entry->value - 1];
        double stall = timeline_elapsed(timeline, sample) * amount.weight / (double)sample->weight;
        group->wait_ns += amount.weight;
        group->stall_ns += stall;
        group->delay_ns += timeline_wait_delays(timeline, sample) ? amount.weight : stall;
        group->threads +=
            !map_insert(&members, map_key_pair(entry->value, sample->thread))->value++;
        if (amount.weight > group->longest_ns) {
            group->longest_ns = amount.weight;
            group->call = call;
        }
    }
    vector_for_each (group, groups) {
        /* Without times nothing shows that a wait was idle. */
        if (!timeline->steps.count)
            group->delay_ns = group->wait_ns;
        group->idle = group->delay_ns < IDLE_BELOW * group->wait_ns / group->threads;
    }
    vector_sort(groups, compare_groups);
}
