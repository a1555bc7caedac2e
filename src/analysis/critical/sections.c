/* Finds the stacks that run with a contended lock held.
 *
 * Waits show where a function takes such a lock, and samples where it releases it, since that must
 * wake a waiter. What the same call of the function does between the two places holds the lock. */
#include "analysis/critical/building.h"

#include "base/map.h"
#include "query/origin.h"
#include "store/profile/profile.h"

enum {
    WRAPPERS = 3, /* so many of the program's frames are tried, as it may wrap the lock's calls */
    DEEPEST_INLINING = 16,
    MOST_MARKS = 32,
};

struct lock_mark {
    location_id location;
    bool takes;
};

struct lock_marks {
    struct lock_mark items[MOST_MARKS];
    size_t count;
};

/* One call of a function, by its caller's stack. */
static uint64_t frame_key(const struct store *store, const struct stack *stack)
{
    return map_key_pair(stack->caller, location_outer_function(store, stack->location));
}

static void add_marks(const struct store *store, struct map *frames, stack_id id, bool takes)
{
    for (int tried = 0; id && tried < WRAPPERS; id = stack_at(store, id)->caller) {
        const struct stack *stack = stack_at(store, id);
        if (function_origin(store, location_outer_function(store, stack->location)) !=
            ORIGIN_PROGRAM)
            continue;
        tried++;
        struct map_entry *entry = map_insert(frames, frame_key(store, stack));
        if (!entry->pointer)
            entry->pointer = xcalloc(1, sizeof(struct lock_marks));
        struct lock_marks *marks = entry->pointer;
        size_t i = 0;
        while (i < marks->count &&
               (marks->items[i].location != stack->location || marks->items[i].takes != takes))
            i++;
        if (i == marks->count && i < MOST_MARKS)
            marks->items[marks->count++] = (struct lock_mark){stack->location, takes};
    }
}

static size_t sites_outward(const struct store *store, location_id location,
                            const struct site **sites)
{
    size_t count = 0;
    for (site_id id = location_at(store, location)->site; id; id = site_at(store, id)->inlined_at) {
        if (count == DEEPEST_INLINING)
            memmove(sites, sites + 1, --count * sizeof(const struct site *));
        sites[count++] = site_at(store, id);
    }
    return count;
}

/* By source lines where they tell, since compilers move the slow paths of locks out of line. */
static int compare_places(const struct store *store, location_id left, location_id right)
{
    const struct site *a[DEEPEST_INLINING], *b[DEEPEST_INLINING];
    size_t i = sites_outward(store, left, a), j = sites_outward(store, right, b);
    while (i-- && j-- && a[i]->function == b[j]->function && a[i]->line && b[j]->line) {
        if (a[i]->line != b[j]->line)
            return COMPARE(a[i]->line, b[j]->line);
        if (a[i]->column != b[j]->column)
            return COMPARE(a[i]->column, b[j]->column);
    }
    return COMPARE(location_at(store, left)->address, location_at(store, right)->address);
}

static bool is_between_marks(const struct store *store, const struct lock_marks *marks,
                             location_id location)
{
    const struct lock_mark *before = NULL;
    bool is_released = false;
    vector_for_each (mark, marks) {
        int order = compare_places(store, mark->location, location);
        if (!order)
            return false;
        is_released |= order > 0 && !mark->takes;
        if (order < 0 &&
            (!before || compare_places(store, mark->location, before->location) >= mark->takes))
            before = mark;
    }
    return before && before->takes && is_released;
}

static bool releases(const struct store *store, location_id location)
{
    for (site_id id = location_at(store, location)->site; id; id = site_at(store, id)->inlined_at) {
        function_id function = site_at(store, id)->function;
        const char *name = function_name(store, function);
        if (!function_is_kernel(store, function) &&
            (strstr(name, "unlock") || strstr(name, "Mutex::wake")))
            return true;
    }
    return false;
}

void graph_find_critical_sections(struct graph *graph)
{
    const struct store *store = graph->store;
    AUTO(map_free) struct map frames = {0};
    AUTO_FREE bool *is_marked = xcalloc(stack_end(store), sizeof *is_marked);
    for (thread_id id = 1; id < graph->thread_count; id++)
        vector_for_each (wait, &graph->threads[id].waits)
            if (wait->edge.kind == EDGE_LOCK && !is_marked[wait->stack]) {
                is_marked[wait->stack] = true;
                add_marks(store, &frames, wait->stack, true);
            }
    if (!frames.count)
        return;
    AUTO_FREE bool *is_release = xcalloc(location_end(store), sizeof *is_release);
    for (location_id id = 1; id < location_end(store); id++)
        is_release[id] = releases(store, id);
    for (stack_id id = 1; id < stack_end(store); id++)
        if (is_release[stack_at(store, id)->location])
            add_marks(store, &frames, id, false);
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        const struct lock_marks *marks = map_pointer(&frames, frame_key(store, stack));
        graph->holds_lock[id] = graph->holds_lock[stack->caller] ||
                                (marks && is_between_marks(store, marks, stack->location));
    }
    map_for_each (entry, &frames)
        free(entry->pointer);
}
