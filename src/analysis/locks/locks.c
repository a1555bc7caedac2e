#include "analysis/locks/locks.h"

#include "analysis/parallel/runtime_places.h"
#include "base/search.h"
#include "base/string_map.h"
#include "base/text/lines.h"
#include "query/sums/recent.h"
#include "store/tables/locks/contention.h"
#include "store/tables/property.h"

#include <inttypes.h>
#include <math.h>

struct lock_gathering {
    const struct query *query;
    struct lock_groups *groups;
    bool keeps_events;
    struct string_map group_of_name; /* each holds an index plus one */
    struct map stack_index;
    struct map instances;         /* by group and run */
    struct string_map unfinished; /* by futex word: the locks that still had waiters */
    size_t *group_of;             /* by lock */
};

const char *lock_kind_name(enum lock_kind kind)
{
    static const char *const names[LOCK_KIND_COUNT] = {
        "futex", "mutex", "rwlock", "spinlock", "semaphore", "condition", "barrier", "interpreter"};
    return (unsigned)kind < LOCK_KIND_COUNT ? names[kind] : "lock";
}

bool lock_kind_excludes(enum lock_kind kind)
{
    return kind != LOCK_SEMAPHORE && kind != LOCK_CONDITION && kind != LOCK_BARRIER;
}

const char *lock_holders_advice(const struct store *store)
{
    table_for_each (property, property, store)
        if (!strcmp(text_at(store, property->name), PROPERTY_LOCKS))
            return "A plain futex has no known holder: --locks sees only glibc's locks, in the "
                   "programs that it can enter.";
    return "To see who held the locks, record with --locks.";
}

/* With the caller, because many programs take every lock through one wrapper. */
static char *describe_use(const struct store *store, stack_id stack)
{
    AUTO_FREE char *place = site_describe(store, stack_program_call(store, stack).site);
    function_id caller = stack_program_caller(store, stack);
    return caller ? xformat("%s < %s", place, function_name(store, caller)) : TAKE(place);
}

static char *lock_name(const struct store *store, const struct lock *lock)
{
    if (lock->symbol)
        return xstrdup(text_at(store, lock->symbol));
    if (!lock->first_use)
        return xformat("%s at %#" PRIx64, lock_kind_name(lock->kind), lock->address);
    AUTO_FREE char *place = describe_use(store, lock->first_use);
    if (lock->kind == LOCK_FUTEX)
        return xformat("lock first waited for in %s", place);
    return xformat("%s first used in %s", lock_kind_name(lock->kind), place);
}

/* Returns its group's index. */
static size_t add_lock(struct lock_gathering *gathering, const struct lock *lock)
{
    AUTO_FREE char *name = lock_name(gathering->query->store, lock);
    struct map_entry *entry =
        string_map_insert(&gathering->group_of_name, TEXT_KEY(name, lock->kind));
    if (!entry->value) {
        vector_push(gathering->groups, (struct lock_group){.name = TAKE(name),
                                                           .kind = lock->kind,
                                                           .address = lock->address,
                                                           .waits = NAN,
                                                           .longest_ns = NAN});
        entry->value = gathering->groups->count;
    }
    struct lock_group *group = &gathering->groups->items[entry->value - 1];
    run_id run = process_at(gathering->query->store, lock->process)->run;
    uint64_t in_run = ++map_insert(&gathering->instances, map_key_pair(entry->value, run))->value;
    group->instances = GREATER(group->instances, (uint32_t)in_run);
    return entry->value - 1;
}

static void add_event(struct lock_gathering *gathering, size_t index, struct lock_event event)
{
    struct lock_group *group = &gathering->groups->items[index];
    if (gathering->keeps_events)
        vector_push(&group->events, event);
    struct lock_stacks *stacks = event.is_holder ? &group->holders : &group->waiters;
    struct map_entry *entry =
        map_insert(&gathering->stack_index, map_key_pair(2 * index + event.is_holder, event.stack));
    if (!entry->value) {
        vector_push(stacks, (struct lock_stack){event.stack, 0});
        entry->value = stacks->count;
    }
    stacks->items[entry->value - 1].wait_ns += event.wait_ns;
    group->wait_ns += event.is_holder ? 0 : event.wait_ns;
}

static double kept_share(const struct query *query, const struct contention *row)
{
    if (!row->lock || !row->thread || !row->stack || !row->weight_ns)
        return 0;
    if (row->is_holder)
        return !query_is_narrowed(query);
    uint64_t length = LESSER(row->weight_ns, GREATER(row->time_ns, 1));
    if (!query_keeps_stack(query, row->stack))
        return 0;
    return (double)query_kept_length(query, row->thread, GREATER(row->time_ns, 1) - length,
                                     length) /
           (double)length;
}

struct releases VECTOR(const struct contention *);

static int by_lock_and_time(const void *left, const void *right)
{
    const struct contention *a = *(const struct contention *const *)left,
                            *b = *(const struct contention *const *)right;
    return a->lock != b->lock ? COMPARE(a->lock, b->lock) : COMPARE(a->time_ns, b->time_ns);
}

static void charge_holder(struct lock_gathering *gathering, const struct contention *release,
                          const struct contention *wait, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t kept = query_kept_length(gathering->query, wait->thread, from_ns, to_ns - from_ns);
    if (kept)
        add_event(gathering, gathering->group_of[wait->lock],
                  (struct lock_event){release->thread, release->stack, true, release->time_ns, 0,
                                      (double)kept * (double)wait->weight_ns /
                                          (double)LESSER(wait->weight_ns, wait->time_ns)});
}

/* Each moment of a wait is charged to whoever let go next. Where releases were sampled and none is
 * known within the wait, the nearest stands for them. */
static void charge_holders_of(struct lock_gathering *gathering, const struct releases *releases,
                              const struct contention *wait)
{
    const struct contention start = {wait->time_ns - LESSER(wait->weight_ns, wait->time_ns),
                                     .lock = wait->lock};
    const struct contention *key = &start, **all = releases->items, *nearest = NULL;
    size_t at = PARTITION_POINT(i, releases->count, by_lock_and_time(&all[i], &key) <= 0);
    if (at && all[at - 1]->lock == wait->lock)
        nearest = all[at - 1];
    uint64_t from = start.time_ns;
    for (; at < releases->count && all[at]->lock == wait->lock; at++) {
        if (all[at]->time_ns > wait->time_ns) {
            if (!nearest || all[at]->time_ns - wait->time_ns < from - nearest->time_ns)
                nearest = all[at];
            break;
        }
        charge_holder(gathering, all[at], wait, from, all[at]->time_ns);
        from = all[at]->time_ns;
    }
    if (from == start.time_ns && nearest &&
        lock_kind_excludes(lock_at(gathering->query->store, wait->lock)->kind))
        charge_holder(gathering, nearest, wait, from, wait->time_ns);
}

/* Filters select waits. Their holders may be any thread, and may let go after the selected time. */
static void add_holders_of_selected(struct lock_gathering *gathering)
{
    const struct query *query = gathering->query;
    AUTO(vector_free) struct releases releases = {0};
    table_for_each (row, contention, query->store)
        if (row->is_holder && row->lock && row->stack)
            vector_push(&releases, row);
    vector_sort(&releases, by_lock_and_time);
    table_for_each (row, contention, query->store)
        if (!row->is_holder && kept_share(query, row) > 0)
            charge_holders_of(gathering, &releases, row);
}

static double stacks_sum(const struct lock_stacks *stacks)
{
    double sum = 0;
    vector_for_each (stack, stacks)
        sum += stack->wait_ns;
    return sum;
}

/* Frequent stacks are sampled, and the exact total takes the chance out of their sum. Holders may
 * add up to less: a timeout, or the time that a wake-up takes, is nobody's doing. */
static void fit_to_total(struct lock_group *group)
{
    double of_waiters = group->wait_ns / fmax(stacks_sum(&group->waiters), 1);
    double of_holders = fmin(group->wait_ns / fmax(stacks_sum(&group->holders), 1), 1);
    vector_for_each (stack, &group->waiters)
        stack->wait_ns *= of_waiters;
    vector_for_each (stack, &group->holders)
        stack->wait_ns *= of_holders;
    vector_for_each (event, &group->events)
        event->wait_ns *= event->is_holder ? of_holders : of_waiters;
}

static struct string_key futex_key(process_id process, uint64_t address)
{
    return NUMBERS_KEY(process, address);
}

/* A mutex begins with its futex word. A rwlock's two follow its first 8 bytes. */
static void note_unfinished(struct lock_gathering *gathering, lock_id id)
{
    const struct store *store = gathering->query->store;
    const struct lock *lock = lock_at(store, id);
    if (!lock->still_waiting || !lock_kind_excludes(lock->kind) ||
        !query_keeps_run(gathering->query, process_at(store, lock->process)->run))
        return;
    struct lock_group *group = &gathering->groups->items[gathering->group_of[id]];
    group->still_waiting += lock->still_waiting;
    if (lock->holder)
        group->holder = lock->holder;
    for (uint64_t offset = 0; offset <= (lock->kind == LOCK_RWLOCK ? 12 : 0); offset += 4)
        string_map_insert(&gathering->unfinished, futex_key(lock->process, lock->address + offset))
            ->value = id;
}

static void add_agent_locks(struct lock_gathering *gathering)
{
    const struct store *store = gathering->query->store;
    size_t *group_of = gathering->group_of = xcalloc(lock_end(store), sizeof *group_of);
    for (lock_id id = 1; id < lock_end(store); id++) {
        group_of[id] = add_lock(gathering, lock_at(store, id));
        note_unfinished(gathering, id);
    }
    table_for_each (row, contention, store) {
        double share = kept_share(gathering->query, row);
        uint64_t length = row->is_holder ? 0 : LESSER(row->weight_ns, row->time_ns);
        if (share > 0)
            add_event(gathering, group_of[row->lock],
                      (struct lock_event){row->thread, row->stack, row->is_holder,
                                          row->time_ns - length, length,
                                          share * (double)row->weight_ns});
    }
    if (query_is_narrowed(gathering->query)) {
        add_holders_of_selected(gathering);
        return;
    }
    for (lock_id id = 1; id < lock_end(store); id++) {
        const struct lock *lock = lock_at(store, id);
        struct lock_group *group = &gathering->groups->items[group_of[id]];
        if (!lock->waits)
            continue;
        if (isnan(group->waits))
            group->waits = group->wait_ns = 0;
        group->waits += (double)lock->waits;
        group->wait_ns += (double)lock->wait_ns;
        group->longest_ns = fmax(group->longest_ns, (double)lock->longest_ns);
    }
    vector_for_each (group, gathering->groups)
        fit_to_total(group);
}

static bool passes_through_agent(const struct store *store, stack_id stack)
{
    for (; stack; stack = stack_at(store, stack)->caller) {
        function_id function = location_outer_function(store, stack_at(store, stack)->location);
        const char *module = function_module_name(store, function);
        if (module && text_starts_with(module, "libdwell-agent"))
            return true;
        if (function_origin(store, function) == ORIGIN_PROGRAM)
            break;
    }
    return false;
}

/* By thread, the stack of its latest sample that reaches the program's own code. */
static stack_id *last_stacks(const struct store *store)
{
    stack_id *stacks = xcalloc(thread_end(store), sizeof *stacks);
    AUTO_FREE uint64_t *times = xcalloc(thread_end(store), sizeof *times);
    table_for_each (sample, sample, store)
        if (sample->time_ns >= times[sample->thread] &&
            site_is_programs(store,
                             site_at(store, stack_program_call(store, sample->stack).site))) {
            times[sample->thread] = sample->time_ns;
            stacks[sample->thread] = sample->stack;
        }
    return stacks;
}

/* A holder that never lets go has no release to be charged at. It is charged where it stayed. */
static void add_unfinished(struct lock_gathering *gathering, lock_id id, struct lock_event wait,
                           const stack_id *last_stack)
{
    size_t index = gathering->group_of[id];
    add_event(gathering, index, wait);
    thread_id holder = lock_at(gathering->query->store, id)->holder;
    if (!holder || !last_stack[holder])
        return;
    add_event(
        gathering, index,
        (struct lock_event){holder, last_stack[holder], true, wait.start_ns, 0, wait.wait_ns});
    struct lock_group *group = &gathering->groups->items[index];
    group->holder = holder;
    group->holder_stack = last_stack[holder];
}

static void add_futexes(struct lock_gathering *gathering)
{
    const struct query *query = gathering->query;
    const struct store *store = query->store;
    struct query_metric metric;
    if (!query_find_metric(query, METRIC_WAIT, &metric))
        return;
    AUTO(string_map_free) struct string_map counted = {0}, group_of_futex = {0};
    table_for_each (lock, lock, store)
        string_map_insert(&counted, futex_key(lock->process, lock->address));
    AUTO_FREE uint64_t *reported_until = xcalloc(thread_end(store), sizeof *reported_until);
    table_for_each (row, contention, store)
        reported_until[row->thread] = GREATER(reported_until[row->thread], row->time_ns);
    AUTO_FREE struct runtime_place *openmp = runtime_places(store, ORIGIN_OPENMP);
    AUTO_FREE stack_id *last_stack =
        string_map_count(&gathering->unfinished) ? last_stacks(store) : NULL;

    struct recent_samples recent = {0}; /* an index among the groups, plus one */
    table_for_each (sample, sample, store) {
        const struct measure *measure = measure_at(store, sample->measure);
        struct amount amount;
        if (measure->wait != WAIT_LOCK || !query_weigh(query, &metric, sample, &amount))
            continue;
        /* Outside every region, an OpenMP runtime's futexes are its barriers. */
        if (openmp && openmp[sample->stack].inside && !openmp[sample->stack].body)
            continue;
        struct string_key key =
            futex_key(thread_at(store, sample->thread)->process, measure->address);
        struct lock_event event = {sample->thread,  sample->stack,  false,
                                   sample->time_ns, sample->weight, amount.weight};
        /* The agent reports a wait when it ends, so only the samples show one that never did. */
        if (last_stack && string_map_find(&gathering->unfinished, key) &&
            sample->time_ns >= reported_until[sample->thread])
            add_unfinished(gathering, (lock_id)string_map_value(&gathering->unfinished, key), event,
                           last_stack);
        uint32_t *known = recent_value(&recent, sample);
        if (!*known && lock_end(store) > 1 &&
            (string_map_find(&counted, key) || passes_through_agent(store, sample->stack)))
            continue;
        if (!*known && !string_map_find(&group_of_futex, key)) {
            struct lock lock = {.process = thread_at(store, sample->thread)->process,
                                .address = measure->address,
                                .symbol = measure->object,
                                .first_use = sample->stack};
            string_map_insert(&group_of_futex, key)->value = add_lock(gathering, &lock);
        }
        if (!*known)
            *known = 1 + (uint32_t)string_map_value(&group_of_futex, key);
        add_event(gathering, *known - 1, event);
    }
}

static int compare_stacks(const void *left, const void *right)
{
    const struct lock_stack *a = left, *b = right;
    return COMPARE(b->wait_ns, a->wait_ns);
}

static int compare_groups(const void *left, const void *right)
{
    const struct lock_group *a = left, *b = right;
    int order = COMPARE(lock_kind_excludes(b->kind), lock_kind_excludes(a->kind));
    return order ? order : COMPARE(b->wait_ns, a->wait_ns);
}

static void group_free(struct lock_group *group)
{
    free(group->name);
    vector_free(&group->waiters);
    vector_free(&group->holders);
    vector_free(&group->events);
}

static void gather(const struct query *query, bool keeps_events, struct lock_groups *groups)
{
    struct lock_gathering gathering = {
        .query = query, .groups = groups, .keeps_events = keeps_events};
    add_agent_locks(&gathering);
    add_futexes(&gathering);
    string_map_free(&gathering.group_of_name);
    map_free(&gathering.stack_index);
    map_free(&gathering.instances);
    string_map_free(&gathering.unfinished);
    free(gathering.group_of);

    size_t kept = 0;
    vector_for_each (group, groups) {
        vector_sort(&group->waiters, compare_stacks);
        vector_sort(&group->holders, compare_stacks);
        if (group->wait_ns > 0)
            groups->items[kept++] = *group;
        else
            group_free(group);
    }
    groups->count = kept;
    vector_sort(groups, compare_groups);
}

void query_locks(const struct query *query, struct lock_groups *groups)
{
    gather(query, false, groups);
}

void query_lock_events(const struct query *query, struct lock_groups *groups)
{
    gather(query, true, groups);
}

void lock_groups_free(struct lock_groups *groups)
{
    vector_for_each (group, groups)
        group_free(group);
    vector_free(groups);
}

static int compare_functions(const void *left, const void *right)
{
    const struct lock_function *a = left, *b = right;
    return COMPARE(b->wait_ns, a->wait_ns);
}

void lock_stacks_by_function(const struct store *store, const struct lock_stacks *stacks,
                             struct lock_functions *functions)
{
    AUTO(map_free) struct map index = {0};
    vector_for_each (stack, stacks) {
        site_id site = stack_program_call(store, stack->stack).site;
        function_id function = site_at(store, site)->function;
        struct map_entry *entry = map_insert(&index, function);
        if (!entry->value) {
            vector_push(functions, (struct lock_function){function, site, 0});
            entry->value = functions->count;
        }
        functions->items[entry->value - 1].wait_ns += stack->wait_ns;
    }
    vector_sort(functions, compare_functions);
}
