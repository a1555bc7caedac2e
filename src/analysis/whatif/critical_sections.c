/* Which code runs with a lock held. A recording shows only where threads waited to take the lock.
 * The lines that follow that one are taken to hold it, up to an unlock that a sample caught, or to
 * a line that threads were seen to run side by side. */
#include "analysis/whatif/inference.h"
#include "query/origin.h"

#include <math.h>

enum {
    MOST_WRAPPERS = 2,
    SAMPLES_IN_A_WINDOW = 8,
    MOST_WINDOWS = 1 << 16,
};

#define WORTH_REPLAYING 0.01 /* of the elapsed time */
#define OVERLAP_BY_CHANCE 0.15

struct lock_call {
    stack_id stack;
    uint32_t object;
    double wait_ns;
};

struct lock_calls VECTOR(struct lock_call);

/* A function, and a place in it: a line, or without lines an address. */
struct code_position {
    function_id function;
    uint64_t position;
};

struct positioned_time {
    uint64_t position, time_ns;
    double length_ns;
};

struct positioned_times VECTOR(struct positioned_time);

static bool takes_lock(const struct store *store, const struct graph_wait *wait)
{
    if (wait->edge.kind != EDGE_OPENMP)
        return wait->edge.kind == EDGE_LOCK;
    for (stack_id id = wait->stack; id; id = stack_at(store, id)->caller) {
        function_id function = location_outer_function(store, stack_at(store, id)->location);
        const char *name = function_name(store, function);
        if (function_origin(store, function) == ORIGIN_PROGRAM)
            break;
        if (strstr(name, "critical") || strstr(name, "set_lock") || strstr(name, "mutex_lock"))
            return true;
    }
    return false;
}

static int compare_calls(const void *left, const void *right)
{
    const struct lock_call *a = left, *b = right;
    return a->wait_ns != b->wait_ns ? COMPARE(b->wait_ns, a->wait_ns) : COMPARE(a->stack, b->stack);
}

static void gather_calls(const struct schedule *schedule, struct lock_calls *calls)
{
    AUTO(map_free) struct map indices = {0};
    for (thread_id id = 1; id < schedule->graph->thread_count; id++)
        vector_for_each (wait, &schedule->graph->threads[id].waits) {
            if (wait->edge.kind != EDGE_LOCK && wait->edge.kind != EDGE_OPENMP)
                continue;
            struct map_entry *entry = map_insert(&indices, wait->stack);
            if (!entry->value && takes_lock(schedule->store, wait)) {
                vector_push(calls, (struct lock_call){wait->stack, wait->object, 0});
                entry->value = calls->count;
            }
            entry->value = entry->value ? entry->value : UINT64_MAX;
            if (entry->value <= calls->count && calls->items)
                calls->items[entry->value - 1].wait_ns += (double)wait->waited_ns;
        }
    vector_sort(calls, compare_calls);
}

static uint64_t position_of(const struct location *location, const struct site *site)
{
    return site->line ? site->line : site->file ? 0 : location->address;
}

/* In the program's function that is `outward` calls from the innermost. */
static struct code_position program_position(const struct store *store, stack_id stack,
                                             unsigned outward)
{
    for (; stack; stack = stack_at(store, stack)->caller) {
        const struct location *location = location_at(store, stack_at(store, stack)->location);
        for (site_id id = location->site; id; id = site_at(store, id)->inlined_at)
            if (site_is_programs(store, site_at(store, id)) && !outward--)
                return (struct code_position){site_at(store, id)->function,
                                              position_of(location, site_at(store, id))};
    }
    return (struct code_position){0};
}

static bool is_unlock(const char *name)
{
    return strstr(name, "unlock") || strstr(name, "critical_end") || strstr(name, "unset_lock");
}

/* Fills in where each stack is in the call's function. Returns the first position after the call
 * that unlocks. */
static uint64_t find_positions(const struct store *store, struct code_position call,
                               uint64_t *positions)
{
    uint64_t unlock = UINT64_MAX;
    AUTO_FREE bool *unlocks = xcalloc(function_end(store), sizeof *unlocks);
    for (function_id id = 1; id < function_end(store); id++)
        unlocks[id] = is_unlock(function_name(store, id)) && !function_is_kernel(store, id);
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct location *location = location_at(store, stack_at(store, id)->location);
        uint64_t position = positions[stack_at(store, id)->caller];
        bool is_unlocking = false;
        site_id site = location->site;
        for (; site && site_at(store, site)->function != call.function;
             site = site_at(store, site)->inlined_at)
            is_unlocking |= unlocks[site_at(store, site)->function];
        positions[id] = site ? position_of(location, site_at(store, site)) : position;
        /* The unlock of some other lock, deep in a callee, does not end this section. */
        if (is_unlocking && positions[id] > call.position && positions[id] < unlock &&
            program_position(store, id, 0).function == call.function)
            unlock = positions[id];
    }
    return unlock;
}

static int compare_positions(const void *left, const void *right)
{
    const struct positioned_time *a = left, *b = right;
    return COMPARE(a->position, b->position);
}

/* Adds a time to windows of the run. Returns how much of it they had no room for. */
static double fill_windows(struct map *loads, const struct positioned_time *time,
                           uint64_t window_ns)
{
    uint64_t room_ns = window_ns + window_ns / SAMPLES_IN_A_WINDOW, excess_ns = 0;
    for (uint64_t at = time->time_ns, end = at + (uint64_t)time->length_ns; at < end;) {
        uint64_t length_ns = LESSER(end, (at / window_ns + 1) * window_ns) - at;
        struct map_entry *load = map_insert(loads, at / window_ns);
        load->value += length_ns;
        excess_ns += load->value > room_ns ? LESSER(load->value - room_ns, length_ns) : 0;
        at += length_ns;
    }
    return (double)excess_ns;
}

/* The last position up to which all the time could have been spent one thread after another. */
static uint64_t exclusive_until(const struct schedule *schedule, struct positioned_times *times,
                                double *held_ns)
{
    AUTO(map_free) struct map loads = {0};
    uint32_t frequency = run_at(schedule->store, 1)->frequency;
    uint64_t window_ns =
        GREATER((uint64_t)(SAMPLES_IN_A_WINDOW * 1e9 / GREATER(frequency, 1)), schedule->grain_ns);
    window_ns = GREATER(window_ns, (uint64_t)(schedule->elapsed_ns / MOST_WINDOWS));
    uint64_t last = 0;
    double length_ns = 0, excess_ns = 0;
    vector_sort(times, compare_positions);
    vector_for_each (time, times) {
        time->length_ns = fmin(time->length_ns, schedule->elapsed_ns);
        length_ns += time->length_ns;
        excess_ns += fill_windows(&loads, time, window_ns);
        if (time != vector_last(times) && time[1].position == time->position)
            continue;
        if (excess_ns > OVERLAP_BY_CHANCE * length_ns + (double)window_ns / 2)
            break;
        *held_ns += length_ns;
        last = time->position;
        length_ns = excess_ns = 0;
    }
    return last;
}

/* Marks the stacks that hold the lock which is taken at `call`, if they can explain the waiting. */
static bool mark_section(struct schedule *schedule, struct code_position call, double wait_ns,
                         uint8_t lock)
{
    const struct store *store = schedule->store;
    AUTO_FREE uint64_t *positions = xcalloc(stack_end(store), sizeof *positions);
    uint64_t unlock = find_positions(store, call, positions);
    AUTO(vector_free) struct positioned_times times = {0};
    vector_for_each (sample, &schedule->samples)
        if (positions[sample->stack] > call.position && positions[sample->stack] < unlock)
            vector_push(&times, (struct positioned_time){positions[sample->stack], sample->time_ns,
                                                         sample->length_ns});
    for (thread_id id = 1; id < schedule->graph->thread_count; id++)
        vector_for_each (wait, &schedule->graph->threads[id].waits)
            if (!wait->edge.waker && positions[wait->stack] > call.position &&
                positions[wait->stack] < unlock)
                vector_push(&times, (struct positioned_time){positions[wait->stack], wait->start_ns,
                                                             (double)wait->waited_ns});
    double held_ns = 0;
    uint64_t last = exclusive_until(schedule, &times, &held_ns);
    if (held_ns < 0.3 * fmin(wait_ns, schedule->elapsed_ns))
        return false;
    for (stack_id id = 1; id < stack_end(store); id++)
        if (positions[id] > call.position && positions[id] <= last && !schedule->lock_held[id])
            schedule->lock_held[id] = lock;
    return true;
}

void infer_critical_sections(struct schedule *schedule)
{
    AUTO(vector_free) struct lock_calls calls = {0};
    gather_calls(schedule, &calls);
    AUTO(map_free) struct map lock_of_object = {0}, lock_of_site = {0};
    unsigned tried = 0;
    vector_for_each (call, &calls) {
        site_id site = stack_program_call(schedule->store, call->stack).site;
        struct map_entry *known = map_find(&lock_of_site, site);
        if (!known && tried < MOST_REPLAYED_LOCKS &&
            call->wait_ns >= WORTH_REPLAYING * schedule->elapsed_ns) {
            struct map_entry *lock = map_insert(&lock_of_object, call->object);
            tried++;
            lock->value = lock->value && call->object ? lock->value : tried;
            known = map_insert(&lock_of_site, site);
            /* The function that takes the lock may be a wrapper, which returns with it held. */
            for (unsigned outward = 0; outward <= MOST_WRAPPERS && !known->value; outward++)
                if (mark_section(schedule, program_position(schedule->store, call->stack, outward),
                                 call->wait_ns, (uint8_t)lock->value))
                    known->value = lock->value;
        }
        if (known && known->value)
            map_insert(&schedule->lock_of_wait, call->stack)->value = known->value;
    }
}
