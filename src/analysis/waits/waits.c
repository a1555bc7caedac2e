#include "analysis/waits/waits.h"

#include "base/string_map.h"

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

static int compare_parts(const void *left, const void *right)
{
    const struct wait_part *a = left, *b = right;
    return COMPARE(b->wait_ns, a->wait_ns);
}

/* Where the waits of one stack and measure go. */
struct wait_place {
    struct program_call call;
    size_t group, part;
};

struct wait_gathering {
    const struct store *store;
    struct wait_groups *groups;
    struct VECTOR(struct wait_place) places;
    struct string_map group_index; /* each holds an index plus one */
    struct map place_index, part_index;
};

/* A condition's futex words lie inside it, and it takes turns between them. */
static size_t object_length(enum wait_kind kind, const char *object)
{
    const char *offset = kind == WAIT_CONDITION ? strrchr(object, '+') : NULL;
    return offset ? (size_t)(offset - object) : strlen(object);
}

struct string_key wait_group_key(const struct store *store, const struct measure *measure,
                                 function_id function)
{
    const char *object = text_at(store, measure->object);
    return (struct string_key){object,
                               object_length(measure->wait, object),
                               {measure->wait == WAIT_RUNNABLE ? 0 : function, measure->wait}};
}

static size_t group_for(struct wait_gathering *gathering, const struct measure *measure,
                        function_id function)
{
    const char *object = text_at(gathering->store, measure->object);
    size_t length = object_length(measure->wait, object);
    struct string_key key = wait_group_key(gathering->store, measure, function);
    struct map_entry *entry = string_map_insert(&gathering->group_index, key);
    if (!entry->value) {
        vector_push(gathering->groups,
                    (struct wait_group){.key = key,
                                        .kind = measure->wait,
                                        .object = length ? xstrndup(object, length) : NULL});
        entry->value = gathering->groups->count;
    }
    return entry->value - 1;
}

static struct wait_place place_of(struct wait_gathering *gathering, const struct sample *sample)
{
    const struct store *store = gathering->store;
    struct map_entry *known =
        map_insert(&gathering->place_index, map_key_pair(sample->stack, sample->measure));
    if (known->value)
        return gathering->places.items[known->value - 1];

    const struct measure *measure = measure_at(store, sample->measure);
    struct program_call call = stack_program_call(store, sample->stack);
    function_id function = site_at(store, call.site)->function;
    bool for_core = measure->wait == WAIT_RUNNABLE;
    size_t index = group_for(gathering, measure, function);
    struct wait_group *group = &gathering->groups->items[index];
    group->function = function;
    function_id part = for_core ? function : stack_program_caller(store, sample->stack);
    struct map_entry *entry = map_insert(&gathering->part_index, map_key_pair(index, part));
    if (!entry->value) {
        vector_push(&group->parts, (struct wait_part){part, 0});
        entry->value = group->parts.count;
    }
    vector_push(&gathering->places, (struct wait_place){call, index, entry->value - 1});
    known->value = gathering->places.count;
    return *vector_last(&gathering->places);
}

static void judge(struct wait_group *group, const struct timeline *timeline)
{
    vector_sort(&group->parts, compare_parts);
    if (group->kind == WAIT_RUNNABLE) {
        group->function = group->parts.items->function;
        group->call = (struct program_call){0};
    }
    /* Without times nothing shows that a wait was idle. */
    if (!timeline->steps.count)
        group->delay_ns = group->wait_ns;
    group->idle = group->delay_ns < IDLE_BELOW * group->wait_ns / group->threads;
}

void query_waits(const struct query *query, const struct timeline *timeline,
                 struct wait_groups *groups)
{
    struct query_metric metric;
    if (!query_find_metric(query, METRIC_WAIT, &metric))
        return;

    struct wait_gathering gathering = {.store = query->store, .groups = groups};
    AUTO(map_free) struct map members = {0};
    table_for_each (sample, sample, query->store) {
        struct amount amount;
        if (!query_weigh(query, &metric, sample, &amount) || !sample->weight)
            continue;
        struct wait_place place = place_of(&gathering, sample);
        struct wait_group *group = &groups->items[place.group];
        double stall = timeline_elapsed(timeline, sample) * amount.weight / (double)sample->weight;
        group->wait_ns += amount.weight;
        group->parts.items[place.part].wait_ns += amount.weight;
        group->stall_ns += stall;
        group->delay_ns += timeline_wait_delays(timeline, sample) ? amount.weight : stall;
        group->threads += !map_insert(&members, map_key_pair(place.group, sample->thread))->value++;
        if (amount.weight > group->longest_ns) {
            group->longest_ns = amount.weight;
            group->call = place.call;
        }
    }
    vector_free(&gathering.places);
    map_free(&gathering.place_index);
    string_map_free(&gathering.group_index);
    map_free(&gathering.part_index);
    vector_for_each (group, groups)
        judge(group, timeline);
    vector_sort(groups, compare_groups);
}

void wait_groups_free(struct wait_groups *groups)
{
    vector_for_each (group, groups) {
        free(group->object);
        vector_free(&group->parts);
    }
    vector_free(groups);
}
