#include "analysis/waits/waits.h"

#include "base/clock.h"
#include "base/string_map.h"
#include "query/cache.h"
#include "query/sums/recent.h"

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

struct wait_piece {
    stack_id stack;
    uint64_t end_ns;
    double length_ns; /* with the pieces before it */
};

struct wait_gathering {
    const struct idleness *idleness;
    struct wait_groups *groups;
    struct VECTOR(struct wait_place) places;
    struct string_map group_index; /* each holds an index plus one */
    struct map place_index[2];     /* by whether the wait is for work */
    struct map part_index;
};

/* A condition's futex words lie inside it, and it takes turns between them. */
static size_t object_length(enum wait_kind kind, const char *object)
{
    const char *offset = kind == WAIT_CONDITION ? strrchr(object, '+') : NULL;
    return offset ? (size_t)(offset - object) : strlen(object);
}

static bool is_for_work(const struct idleness *idleness, const struct sample *wait)
{
    return idleness->is_service && wait_is_for_work(idleness, wait);
}

static struct string_key wait_group_key(const struct idleness *idleness, const struct sample *wait)
{
    const struct store *store = idleness->store;
    const struct measure *measure = measure_at(store, wait->measure);
    const char *object = text_at(store, measure->object);
    const struct wait_site *site = wait_site_of(&idleness->sites, wait);
    function_id function = site_at(store, site->call.site)->function;
    bool for_work = is_for_work(idleness, wait);
    /* What an epoll watches changes as clients come and go. */
    bool is_general = for_work || (idleness->is_service && site->names_lock);
    enum wait_kind kind =
        measure->wait == WAIT_POLL && site->way == WAY_REST ? WAIT_SLEEP : measure->wait;
    bool polls = is_general && site->way == WAY_EPOLL;
    return (struct string_key){
        object,
        polls || kind != measure->wait ? 0 : object_length(measure->wait, object),
        {measure->wait == WAIT_RUNNABLE ? 0 : function, polls ? WAIT_POLL : kind, for_work}};
}

static size_t group_for(struct wait_gathering *gathering, const struct sample *sample)
{
    struct string_key key = wait_group_key(gathering->idleness, sample);
    struct map_entry *entry = string_map_insert(&gathering->group_index, key);
    if (!entry->value) {
        vector_push(
            gathering->groups,
            (struct wait_group){.kind = (enum wait_kind)key.numbers[1],
                                .for_work = key.numbers[2],
                                .object = key.length ? xstrndup(key.text, key.length) : NULL});
        entry->value = gathering->groups->count;
    }
    return entry->value - 1;
}

/* An index in `places`, plus one. */
static uint32_t place_of(struct wait_gathering *gathering, const struct sample *sample)
{
    const struct idleness *idleness = gathering->idleness;
    const struct store *store = idleness->store;
    struct map_entry *known = map_insert(&gathering->place_index[is_for_work(idleness, sample)],
                                         map_key_pair(sample->stack, sample->measure));
    if (known->value)
        return (uint32_t)known->value;

    const struct wait_site *site = wait_site_of(&idleness->sites, sample);
    function_id function = site_at(store, site->call.site)->function;
    size_t index = group_for(gathering, sample);
    struct wait_group *group = &gathering->groups->items[index];
    group->function = function;
    vector_push(&group->stacks, sample->stack);
    group->is_lock |=
        group->kind == WAIT_LOCK || (idleness->is_service && site->names_lock && !group->for_work);
    function_id part = group->kind == WAIT_RUNNABLE ? function : site->caller;
    struct map_entry *entry = map_insert(&gathering->part_index, map_key_pair(index, part));
    if (!entry->value) {
        vector_push(&group->parts, (struct wait_part){part, 0});
        entry->value = group->parts.count;
    }
    vector_push(&gathering->places, (struct wait_place){site->call, index, entry->value - 1});
    known->value = gathering->places.count;
    return (uint32_t)known->value;
}

/* The recorder saves a long wait in pieces, each of which begins where the last one ended, to the
 * microsecond. Brief waits from before it may be saved in between. */
static double whole_length(struct wait_piece *last, const struct sample *sample, double kept_ns)
{
    if (sample->time_ns + MICROSECOND < last->end_ns)
        return kept_ns;
    bool goes_on = last->stack == sample->stack && sample->time_ns <= last->end_ns + MICROSECOND;
    *last = (struct wait_piece){sample->stack, sample->time_ns + sample->weight,
                                kept_ns + (goes_on ? last->length_ns : 0)};
    return last->length_ns;
}

static void judge(struct wait_group *group, const struct timeline *timeline, bool is_service,
                  bool by_path)
{
    vector_sort(&group->parts, compare_parts);
    if (group->kind == WAIT_RUNNABLE) {
        group->function = group->parts.items->function;
        group->call = (struct program_call){0};
    }
    /* Without times nothing shows that a wait was idle. */
    if (!timeline->steps.count || is_service)
        group->delay_ns = group->wait_ns;
    if (by_path)
        group->delay_ns = group->critical_ns;
    if (!timeline->critical_parts)
        group->critical_ns = NAN;
    bool is_brief = group->kind == WAIT_UNKNOWN && !group->object;
    group->idle = is_service ? group->for_work || is_brief
                             : group->delay_ns < IDLE_BELOW * group->wait_ns / group->threads;
}

void query_waits(const struct query *query, const struct timeline *timeline,
                 struct wait_groups *groups)
{
    struct query_metric metric;
    if (!query_find_metric(query, METRIC_WAIT, &metric))
        return;

    const struct idleness *idleness = query_idleness(query);
    struct wait_gathering gathering = {.idleness = idleness, .groups = groups};
    AUTO_FREE struct wait_piece *pieces = xcalloc(thread_end(query->store), sizeof *pieces);
    AUTO(map_free) struct map members = {0};
    struct recent_samples recent = {0}; /* twice the place, plus 1 if such a wait delays work */
    query_for_each (each, query, &metric) {
        const struct sample *sample = sample_at(query->store, each->id);
        struct amount amount = each->amount;
        if (!measure_at(query->store, sample->measure)->wait)
            continue;
        uint32_t *known = recent_value(&recent, sample);
        bool is_new = !*known || !gathering.places.items;
        if (is_new)
            *known = 2 * place_of(&gathering, sample) + timeline_wait_delays(timeline, sample);
        const struct wait_place *place = &gathering.places.items[*known / 2 - 1];
        struct wait_group *group = &groups->items[place->group];
        if (is_new && !map_insert(&members, map_key_pair(place->group, sample->thread))->value++)
            group->threads++;
        double kept = amount.weight / (double)sample->weight;
        double stall = kept * timeline_elapsed(timeline, sample);
        double critical = kept * timeline_critical(timeline, sample);
        group->wait_ns += amount.weight;
        group->parts.items[place->part].wait_ns += amount.weight;
        group->stall_ns += stall;
        group->critical_ns += critical;
        group->delay_ns += *known % 2 ? amount.weight : GREATER(stall, critical);
        double length = group->kind == WAIT_RUNNABLE
                            ? amount.weight
                            : whole_length(&pieces[sample->thread], sample, amount.weight);
        if (length > group->longest_ns) {
            group->longest_ns = length;
            group->call = place->call;
        }
    }
    bool by_path = !strcmp(query->metric.name, METRIC_CRITICAL);

    vector_free(&gathering.places);
    map_free(&gathering.place_index[false]);
    map_free(&gathering.place_index[true]);
    string_map_free(&gathering.group_index);
    map_free(&gathering.part_index);
    vector_for_each (group, groups)
        judge(group, timeline, idleness->is_service, by_path);
    vector_sort(groups, compare_groups);
}

static void release(void *groups)
{
    wait_groups_free(groups);
    free(groups);
}

const struct wait_groups *query_wait_groups(const struct query *query)
{
    void **place = query_place(query, release);
    if (!*place)
        query_waits(query, query_timeline(query, query_idleness(query)->is_service),
                    *place = xcalloc(1, sizeof(struct wait_groups)));
    return *place;
}

void wait_groups_free(struct wait_groups *groups)
{
    vector_for_each (group, groups) {
        free(group->object);
        vector_free(&group->parts);
        vector_free(&group->stacks);
    }
    vector_free(groups);
}
