/* Which code runs with a lock held. A recording shows only where threads waited to take the lock.
 * The lines that follow that one are taken to hold it, up to an unlock that a sample caught, or to
 * a line that threads were seen to run side by side.
 *
 * A semaphore that its waiters give back themselves is a lock with room for several. */
#include "analysis/critical/building.h"

#include "query/origin.h"
#include "store/profile/profile.h"

#include <math.h>

enum {
    MOST_WRAPPERS = 2,
    MOST_ROOM = 32,
    SAMPLES_IN_A_WINDOW = 8,
    MOST_WINDOWS = 1 << 16,
};

#define WORTH_FINDING 0.01 /* of the elapsed time */
#define MUTUAL 0.8
#define OVERLAP_BY_CHANCE 0.15

struct lock_call {
    stack_id stack;
    uint32_t object;
    bool is_semaphore;
    bool holds_up_others;      /* other threads wait here, or elsewhere for the same lock */
    unsigned threads;          /* that waited in it */
    double wait_ns, mutual_ns; /* the second part was ended by one of those */
};

struct lock_calls VECTOR(struct lock_call);

/* A function, and a place in it: a line, or without lines an address. */
struct code_position {
    function_id function;
    uint64_t position;
};

struct thread_time {
    uint64_t time_ns;
    double length_ns;
};

struct thread_times VECTOR(struct thread_time);

/* The part of a function that follows a lock's call. Its places are ranked from 1 by position. */
struct section {
    uint32_t *rank_of_stack;    /* 0 where a stack does not run there */
    uint32_t end;               /* the rank of the first unlock, or one past the last */
    struct thread_times *times; /* by rank */
    unsigned threads;           /* that ran it */
};

static void section_free(struct section *section)
{
    for (uint32_t rank = 0; section->times && rank < section->end; rank++)
        vector_free(&section->times[rank]);
    free(section->times);
    free(section->rank_of_stack);
}

static double elapsed_of(const struct graph *graph)
{
    double sum = 0;
    vector_for_each (job, &graph->jobs)
        sum += (double)job->elapsed_ns;
    return sum;
}

static bool has_word(const char *name, const char *const *words)
{
    while (*words && !strstr(name, *words))
        words++;
    return *words;
}

/* Whether one of the library's functions in which the stack ends has such a word in its name. The
 * one that the program called may have left by a tail call, and then only the call names it. */
static bool ends_in(const struct store *store, stack_id id, const char *const *words)
{
    for (; id; id = stack_at(store, id)->caller) {
        const struct location *location = location_at(store, stack_at(store, id)->location);
        if (has_word(text_at(store, location->callee), words))
            return true;
        for (site_id at = location->site; at; at = site_at(store, at)->inlined_at) {
            function_id function = site_at(store, at)->function;
            if (site_is_programs(store, site_at(store, at)))
                return false;
            if (!function_is_kernel(store, function) &&
                has_word(function_name(store, function), words))
                return true;
        }
    }
    return false;
}

/* Readers hold a lock side by side, so the waits for a read-write lock just keep their edges. */
static bool takes_lock(const struct store *store, const struct graph_wait *wait)
{
    static const char *const of_readers[] = {"rwlock", "RwLock", "RWMutex", NULL};
    static const char *const of_openmp[] = {"critical", "ordered_start", "set_lock", "mutex_lock",
                                            NULL};
    static const char *const of_semaphores[] = {"sem_wait", "sem_timedwait", "semaphore", NULL};
    if (wait->edge.kind == EDGE_LOCK)
        return !ends_in(store, wait->stack, of_readers);
    return ends_in(store, wait->stack, wait->edge.kind == EDGE_OPENMP ? of_openmp : of_semaphores);
}

static int compare_calls(const void *left, const void *right)
{
    const struct lock_call *a = left, *b = right;
    return a->wait_ns != b->wait_ns ? COMPARE(b->wait_ns, a->wait_ns) : COMPARE(a->stack, b->stack);
}

static void gather_calls(const struct graph *graph, struct lock_calls *calls)
{
    AUTO(map_free) struct map indices = {0}, callers = {0};
    for (unsigned pass = 0; pass < 2; pass++)
        for (thread_id id = 1; id < graph->thread_count; id++)
            vector_for_each (wait, &graph->threads[id].waits) {
                enum edge_kind kind = wait->edge.kind;
                if (kind != EDGE_LOCK && kind != EDGE_OPENMP && kind != EDGE_CONDITION)
                    continue;
                struct map_entry *entry = map_insert(&indices, wait->stack);
                if (!entry->value && takes_lock(graph->store, wait)) {
                    vector_push(calls, (struct lock_call){wait->stack, wait->object,
                                                          .is_semaphore = kind == EDGE_CONDITION});
                    entry->value = calls->count;
                }
                entry->value = entry->value ? entry->value : UINT64_MAX;
                if (entry->value > calls->count)
                    continue;
                struct lock_call *call = &calls->items[entry->value - 1];
                if (!pass) {
                    call->wait_ns += (double)wait->waited_ns;
                    call->threads += !map_insert(&callers, map_key_pair(wait->stack, id))->value++;
                } else if (map_find(&callers, map_key_pair(wait->stack, wait->edge.waker))) {
                    call->mutual_ns += (double)wait->waited_ns;
                }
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
    return strstr(name, "unlock") || strstr(name, "critical_end") || strstr(name, "unset_lock") ||
           strstr(name, "Mutex::wake") || strstr(name, "sem_post");
}

/* What a location tells of the stacks that pass through it. */
struct location_mark {
    uint32_t rank : 30;
    bool is_in_function : 1;
    bool unlocks : 1;
};

struct placed_location {
    uint64_t position;
    location_id location;
};

static int compare_positions(const void *left, const void *right)
{
    const struct placed_location *a = left, *b = right;
    return COMPARE(a->position, b->position);
}

/* `unlocks` is by function. Returns how many ranks there are. */
static uint32_t mark_locations(const struct store *store, struct code_position call,
                               const bool *unlocks, struct location_mark *marks)
{
    AUTO(vector_free) struct VECTOR(struct placed_location) later = {0};
    for (location_id id = 1; id < location_end(store); id++) {
        const struct location *location = location_at(store, id);
        site_id site = location->site;
        bool is_unlocking = false;
        for (; site && site_at(store, site)->function != call.function;
             site = site_at(store, site)->inlined_at)
            is_unlocking |= unlocks[site_at(store, site)->function];
        marks[id] = (struct location_mark){0, site != 0, is_unlocking};
        uint64_t position = site ? position_of(location, site_at(store, site)) : 0;
        if (position > call.position)
            vector_push(&later, (struct placed_location){position, id});
    }
    vector_sort(&later, compare_positions);
    uint32_t rank = 0;
    vector_for_each (each, &later) {
        rank += each == later.items || each[-1].position != each->position;
        marks[each->location].rank = rank;
    }
    return rank;
}

static void rank_stacks(const struct store *store, struct code_position call, const bool *unlocks,
                        struct section *section)
{
    AUTO_FREE struct location_mark *marks = xcalloc(location_end(store), sizeof *marks);
    section->end = mark_locations(store, call, unlocks, marks) + 1;
    const struct stack *stacks = stack_at(store, 0);
    uint32_t *ranks = section->rank_of_stack = xcalloc(stack_end(store), sizeof *ranks);
    for (stack_id id = 1, end = stack_end(store); id < end; id++) {
        struct location_mark mark = marks[stacks[id].location];
        uint32_t rank = ranks[id] = mark.is_in_function ? mark.rank : ranks[stacks[id].caller];
        /* The unlock of some other lock, deep in a callee, does not end this section. */
        if (mark.unlocks && rank && rank < section->end &&
            program_position(store, id, 0).function == call.function)
            section->end = rank;
    }
}

static void gather_times(const struct graph *graph, struct section *section)
{
    section->times = xcalloc(section->end, sizeof *section->times);
    for (thread_id id = 1; section->end > 1 && id < graph->thread_count; id++) {
        uint64_t offset_ns = graph_time(graph, id, 0);
        bool has_run = false;
        for (size_t i = 0; i < graph->threads[id].samples.count; i++) {
            const struct sample *sample = cpu_sample(graph->store, &graph->threads[id], i);
            uint32_t rank = section->rank_of_stack[sample->stack];
            if (!rank || rank >= section->end || graph->spins[sample->stack])
                continue;
            vector_push(&section->times[rank],
                        (struct thread_time){offset_ns + sample->time_ns, (double)sample->weight});
            has_run = true;
        }
        section->threads += has_run;
        vector_for_each (wait, &graph->threads[id].waits) {
            uint32_t rank = wait->edge.waker ? 0 : section->rank_of_stack[wait->stack];
            if (rank && rank < section->end)
                vector_push(&section->times[rank],
                            (struct thread_time){wait->start_ns, (double)wait->waited_ns});
        }
    }
}

/* Adds a time to windows of the run. Returns how much of it they had no room for. */
static double fill_windows(struct map *loads, const struct thread_time *time, uint64_t window_ns,
                           unsigned room)
{
    uint64_t room_ns = room * window_ns + window_ns / SAMPLES_IN_A_WINDOW, excess_ns = 0;
    for (uint64_t at = time->time_ns, end = at + (uint64_t)time->length_ns; at < end;) {
        uint64_t length_ns = LESSER(end, (at / window_ns + 1) * window_ns) - at;
        struct map_entry *load = map_insert(loads, at / window_ns);
        load->value += length_ns;
        excess_ns += load->value > room_ns ? LESSER(load->value - room_ns, length_ns) : 0;
        at += length_ns;
    }
    return (double)excess_ns;
}

/* The last rank up to which all the time could have been spent by `room` threads at a time. */
static uint32_t exclusive_until(const struct graph *graph, const struct section *section,
                                unsigned room, double *held_ns)
{
    AUTO(map_free) struct map loads = {0};
    double elapsed_ns = elapsed_of(graph);
    uint64_t window_ns = GREATER(graph->runs[1].slice_ns, (uint64_t)(elapsed_ns / MOST_WINDOWS));
    uint32_t last = 0;
    for (uint32_t rank = 1; rank < section->end; rank++) {
        double length_ns = 0, excess_ns = 0;
        vector_for_each (time, &section->times[rank]) {
            time->length_ns = fmin(time->length_ns, elapsed_ns);
            length_ns += time->length_ns;
            excess_ns += fill_windows(&loads, time, window_ns, room);
        }
        if (excess_ns > OVERLAP_BY_CHANCE * length_ns + (double)window_ns / 2)
            break;
        *held_ns += length_ns;
        last = section->times[rank].count ? rank : last;
    }
    return last;
}

/* Marks the stacks that hold the lock which is taken at `call`, if they can explain the waiting. */
static bool mark_section(struct graph *graph, struct code_position call,
                         const struct lock_call *waits, const bool *unlocks, uint8_t lock)
{
    const struct store *store = graph->store;
    AUTO(section_free) struct section section = {0};
    rank_stacks(store, call, unlocks, &section);
    gather_times(graph, &section);
    /* Code that only one thread runs never overlaps with itself, so that is no sign of a lock. */
    if (section.threads < 2 && !waits->holds_up_others)
        return false;
    uint32_t last = 0;
    unsigned most = waits->is_semaphore ? LESSER(waits->threads - 1, MOST_ROOM) : 1;
    for (unsigned room = 1; !last && room <= most; room++) {
        double held_ns = 0;
        last = exclusive_until(graph, &section, room, &held_ns);
        /* While any thread waits for a semaphore, all its places are taken. */
        double full_ns = waits->is_semaphore ? 0.9 * room * waits->wait_ns / (waits->threads - room)
                                             : 0.3 * fmin(waits->wait_ns, elapsed_of(graph));
        last = held_ns < full_ns ? 0 : last;
        if (last)
            graph->lock_room[lock] = (uint8_t)room;
    }
    if (!last)
        return false;
    for (stack_id id = 1; id < stack_end(store); id++)
        if (section.rank_of_stack[id] && section.rank_of_stack[id] <= last && !graph->lock_held[id])
            graph->lock_held[id] = lock;
    return true;
}

static bool holds_up_others(const struct lock_calls *calls, const struct lock_call *call)
{
    double others_ns = 0;
    vector_for_each (other, calls)
        others_ns += other != call && other->object == call->object ? other->wait_ns : 0;
    return call->threads > 1 || others_ns > call->wait_ns / 4;
}

void graph_find_critical_sections(struct graph *graph)
{
    AUTO(vector_free) struct lock_calls calls = {0};
    gather_calls(graph, &calls);
    AUTO(map_free) struct map lock_of_object = {0}, lock_of_site = {0};
    AUTO_FREE bool *unlocks = xcalloc(function_end(graph->store), sizeof *unlocks);
    for (function_id id = 1; calls.count && id < function_end(graph->store); id++)
        unlocks[id] =
            is_unlock(function_name(graph->store, id)) && !function_is_kernel(graph->store, id);
    unsigned tried = 0;
    vector_for_each (call, &calls) {
        if (call->is_semaphore && call->mutual_ns < MUTUAL * call->wait_ns)
            continue;
        site_id site = stack_program_call(graph->store, call->stack).site;
        struct map_entry *known = map_find(&lock_of_site, site);
        if (!known && tried < MOST_GRAPH_LOCKS &&
            call->wait_ns >= WORTH_FINDING * elapsed_of(graph)) {
            call->holds_up_others = holds_up_others(&calls, call);
            struct map_entry *lock = map_insert(&lock_of_object, call->object);
            tried++;
            lock->value = lock->value && call->object ? lock->value : tried;
            known = map_insert(&lock_of_site, site);
            /* The function that takes the lock may be a wrapper, which returns with it held. */
            for (unsigned outward = 0; outward <= MOST_WRAPPERS && !known->value; outward++)
                if (mark_section(graph, program_position(graph->store, call->stack, outward), call,
                                 unlocks, (uint8_t)lock->value))
                    known->value = lock->value;
        }
        if (known && known->value)
            map_insert(&graph->lock_of_wait, call->stack)->value = known->value;
    }
}
