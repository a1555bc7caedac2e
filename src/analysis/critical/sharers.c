/* Brief waits cannot be followed one by one. Among threads that wait briefly for each other, the
 * one that waits least sets the pace: all of its own time is on the path, and the time that it
 * waits goes to those that it waits for. */
#include "analysis/critical/walk.h"

#include "base/clock.h"
#include "base/search.h"

#include <math.h>

enum {
    MOST_SHARERS = 64,
    LOCK_WAITS_SEARCHED = 64,
};

/* A thread's time in an interval. */
struct sharer {
    thread_id thread;
    uint64_t running_ns, runnable_ns;
    uint64_t outside_ns, dependent_ns; /* its waits */
    uint64_t lock_ns, openmp_ns;       /* parts of the second */
    bool lacks_serial; /* its serial work is on the path already, and not in its times */
    struct graph_edge reached_by;
};

struct sharers {
    struct sharer items[MOST_SHARERS];
    size_t count;
    uint64_t start_ns, end_ns;
};

static int compare_lock_waits(const void *left, const void *right)
{
    const struct graph_wait *a = *(const struct graph_wait *const *)left,
                            *b = *(const struct graph_wait *const *)right;
    return a->object != b->object   ? COMPARE(a->object, b->object)
           : a->end_ns != b->end_ns ? COMPARE(a->end_ns, b->end_ns)
                                    : COMPARE(a->thread, b->thread);
}

static int compare_births(const void *left, const void *right)
{
    const struct graph_thread *a = *(const struct graph_thread *const *)left,
                              *b = *(const struct graph_thread *const *)right;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns) : COMPARE(a, b);
}

struct wait_range {
    const struct graph_wait *items;
    size_t count;
};

/* Those of a thread that reach into the interval. */
static struct wait_range waits_in(const struct graph *graph, const struct sharers *sharers,
                                  thread_id id)
{
    const struct graph_thread *thread = &graph->threads[id];
    size_t first = graph_wait_after(thread, sharers->start_ns), end = first;
    while (end < thread->waits.count && thread->waits.items[end].start_ns < sharers->end_ns)
        end++;
    return (struct wait_range){end > first ? thread->waits.items + first : NULL, end - first};
}

static uint64_t waited_in(const struct sharers *sharers, const struct graph_wait *wait)
{
    return part_between(wait->waited_ns, wait->start_ns, wait->end_ns, sharers->start_ns,
                        sharers->end_ns);
}

static uint64_t own_ns(const struct sharer *sharer)
{
    return sharer->running_ns + sharer->runnable_ns + sharer->outside_ns;
}

static struct sharer *find_sharer(struct sharers *sharers, thread_id id)
{
    vector_for_each (sharer, sharers)
        if (sharer->thread == id)
            return sharer;
    return NULL;
}

static void add_sharer(const struct graph *graph, struct sharers *sharers, thread_id id,
                       struct graph_edge reached_by)
{
    if (sharers->count == MOST_SHARERS || find_sharer(sharers, id))
        return;
    const struct graph_thread *thread = &graph->threads[id];
    uint64_t from = sharers->start_ns, to = sharers->end_ns;
    struct sharer sharer = {id, .reached_by = reached_by};
    for (size_t i = graph_burst_after(thread, from);
         i < thread->bursts.count && thread->bursts.items[i].start_ns < to; i++) {
        const struct graph_burst *burst = &thread->bursts.items[i];
        sharer.running_ns +=
            part_between(burst->running_ns, burst->start_ns, burst->end_ns, from, to);
        sharer.runnable_ns +=
            part_between(burst->runnable_ns, burst->start_ns, burst->end_ns, from, to);
    }
    struct wait_range waits = waits_in(graph, sharers, id);
    vector_for_each (wait, &waits) {
        *(wait->edge.waker ? &sharer.dependent_ns : &sharer.outside_ns) += waited_in(sharers, wait);
        sharer.lock_ns += wait->edge.kind == EDGE_LOCK ? waited_in(sharers, wait) : 0;
        sharer.openmp_ns += wait->edge.kind == EDGE_OPENMP ? waited_in(sharers, wait) : 0;
    }
    sharers->items[sharers->count++] = sharer;
}

/* The first sharer, then those that it waits for, then those that they wait for. */
static void add_wakers(const struct graph *graph, struct sharers *sharers)
{
    double slight = SLIGHT_WAITING / 4 * (double)(sharers->end_ns - sharers->start_ns);
    for (size_t i = 0; i < sharers->count; i++) {
        struct wait_range waits = waits_in(graph, sharers, sharers->items[i].thread);
        vector_for_each (wait, &waits)
            if (wait->edge.waker && (double)waited_in(sharers, wait) >
                                        fmin(slight, (double)sharers->items[i].dependent_ns / 4))
                add_sharer(graph, sharers, wait->edge.waker, wait->edge);
    }
}

/* A thread that starts many short-lived ones waits for all of them, though an edge names one. */
static void add_offspring(const struct path_walk *walk, struct sharers *sharers)
{
    const struct graph *graph = walk->graph;
    const struct graph_thread *const *born = walk->short_lives.items;
    uint64_t slice = graph_run_of(graph, sharers->items->thread)->slice_ns;
    for (size_t i = PARTITION_POINT(at, walk->short_lives.count,
                                    born[at]->start_ns + slice < sharers->start_ns);
         i < walk->short_lives.count && born[i]->start_ns < sharers->end_ns &&
         sharers->count < MOST_SHARERS;
         i++)
        if (born[i]->end_ns > sharers->start_ns && find_sharer(sharers, born[i]->birth.waker))
            add_sharer(graph, sharers, (thread_id)(born[i] - graph->threads), born[i]->birth);
}

static uint64_t times(uint64_t amount, double part)
{
    return part < 1 ? (uint64_t)((double)amount * part) : amount;
}

/* Puts that part of the sharer's waits on the path: those with a waker, or those without. */
static uint64_t add_waits(struct path_walk *walk, const struct sharers *sharers,
                          const struct sharer *sharer, bool with_waker, double part)
{
    uint64_t from = sharers->start_ns, to = sharers->end_ns, added = 0;
    struct wait_range waits = waits_in(walk->graph, sharers, sharer->thread);
    vector_for_each (wait, &waits)
        if (!wait->edge.waker != with_waker) {
            uint64_t waited = times(waited_in(sharers, wait), part);
            walk_add_wait(walk, wait, GREATER(from, wait->start_ns), LESSER(to, wait->end_ns),
                          waited);
            added += waited;
        }
    return added;
}

/* Puts the sharer's own time on the path, but no more than `most_ns`. Returns how much. */
static uint64_t add_own(struct path_walk *walk, const struct sharers *sharers,
                        const struct sharer *sharer, uint64_t most_ns)
{
    if (!most_ns || !own_ns(sharer))
        return 0;
    double part = fmin((double)most_ns / (double)own_ns(sharer), 1);
    struct path_step step = {sharers->start_ns,
                             sharers->end_ns,
                             times(sharer->running_ns, part),
                             times(sharer->runnable_ns, part),
                             .part = part,
                             .sort = sharer->lacks_serial ? WORK_PARALLEL : WORK_ANY,
                             .thread = sharer->thread};
    walk_add_step(walk, step);
    return step.running_ns + step.runnable_ns + add_waits(walk, sharers, sharer, false, part);
}

/* The part of a thread's work in and around the interval that is of one sort. */
static double part_of_sort(const struct graph *graph, const struct sharers *sharers, thread_id id,
                           enum work_sort sort)
{
    const struct store *store = graph->store;
    const struct graph_thread *thread = &graph->threads[id];
    const struct graph_run *run = &graph->runs[thread_run(store, id)];
    double all = 0, some = 0;
    for (size_t i = PARTITION_POINT(at, thread->samples.count,
                                    sample_at(store, thread->samples.items[at])->time_ns +
                                            run->offset_ns + run->slice_ns <
                                        sharers->start_ns);
         i < thread->samples.count; i++) {
        const struct sample *sample = sample_at(store, thread->samples.items[i]);
        if (sample->time_ns + run->offset_ns > sharers->end_ns + run->slice_ns)
            break;
        all += graph->spins[sample->stack] ? 0 : (double)sample->weight;
        some += work_is_of_sort(graph, sample->stack, sort) ? (double)sample->weight : 0;
    }
    return all ? some / all : 0;
}

/* Those that waited for the same lock at about that time, the nearest first. */
static void add_contenders(const struct path_walk *walk, struct sharers *sharers,
                           const struct graph_wait *wait)
{
    const struct graph_wait *const *all = walk->lock_waits.items;
    size_t count = walk->lock_waits.count;
    size_t at = PARTITION_POINT(i, count, compare_lock_waits(&all[i], &wait) < 0);
    for (size_t distance = 1; distance <= LOCK_WAITS_SEARCHED; distance++) {
        if (at >= distance && all[at - distance]->object == wait->object)
            add_sharer(walk->graph, sharers, all[at - distance]->thread, wait->edge);
        if (at + distance < count && all[at + distance]->object == wait->object)
            add_sharer(walk->graph, sharers, all[at + distance]->thread, wait->edge);
    }
}

/* Threads that queue for a lock go at its pace, so what they do with it held comes first. The rest
 * is the time that it takes to hand the lock on. False if the lock is mostly free. */
static bool add_locked_work(struct path_walk *walk, struct sharers *sharers, uint64_t whole_ns)
{
    const struct graph *graph = walk->graph;
    const struct sharer *first = sharers->items;
    struct wait_range waits = waits_in(graph, sharers, first->thread);
    const struct graph_wait *longest = NULL;
    vector_for_each (wait, &waits)
        if (wait->edge.kind == EDGE_LOCK && (!longest || wait->waited_ns > longest->waited_ns))
            longest = wait;
    size_t wakers = sharers->count;
    if (longest)
        add_contenders(walk, sharers, longest);
    double parts[MOST_SHARERS], held = 0, preempted = 0;
    for (size_t i = 0; i < sharers->count; i++) {
        const struct sharer *sharer = &sharers->items[i];
        parts[i] =
            sharer->running_ns ? part_of_sort(graph, sharers, sharer->thread, WORK_LOCKED) : 0;
        held += parts[i] * (double)sharer->running_ns;
        preempted += parts[i] * (double)sharer->runnable_ns;
    }
    if (held + preempted < (double)whole_ns / 2) {
        sharers->count = wakers;
        return false;
    }
    double part = fmin((double)whole_ns / fmax(held, 1), 1);
    double preempted_part = fmin(fmax((double)whole_ns - held, 0) / fmax(preempted, 1), 1);
    uint64_t left = whole_ns;
    for (size_t i = 0; i < sharers->count; i++) {
        const struct sharer *sharer = &sharers->items[i];
        uint64_t running = LESSER(times(sharer->running_ns, parts[i] * part), left);
        uint64_t runnable =
            LESSER(times(sharer->runnable_ns, parts[i] * preempted_part), left - running);
        walk_add_step(walk, (struct path_step){sharers->start_ns, sharers->end_ns, running,
                                               runnable, .part = part, .sort = WORK_LOCKED,
                                               .thread = sharer->thread});
        left -= running + runnable;
    }
    left -= add_waits(walk, sharers, first, true, (double)left / (double)first->dependent_ns);
    left -= add_own(walk, sharers, first, left);
    walk_add_wait(walk, NULL, sharers->start_ns, sharers->end_ns, left);
    return true;
}

/* An OpenMP team waits for all the work between its regions. Returns how much that is. */
static uint64_t add_serial_work(struct path_walk *walk, struct sharers *sharers, uint64_t most_ns)
{
    uint64_t added = 0;
    vector_for_each (sharer, sharers) {
        double serial = part_of_sort(walk->graph, sharers, sharer->thread, WORK_SERIAL);
        uint64_t running = LESSER(times(sharer->running_ns, serial), most_ns - added);
        uint64_t runnable = LESSER(times(sharer->runnable_ns, serial), most_ns - added - running);
        if (!running)
            continue;
        walk_add_step(walk,
                      (struct path_step){sharers->start_ns, sharers->end_ns, running, runnable,
                                         .part = 1, .sort = WORK_SERIAL, .thread = sharer->thread});
        sharer->running_ns -= running;
        sharer->runnable_ns -= runnable;
        sharer->lacks_serial = true;
        added += running + runnable;
    }
    return added;
}

/* Puts the sharer that waits least first, and those that it waits for next. */
static void follow_leader(struct path_walk *walk, struct sharers *sharers)
{
    const struct sharer *leader = sharers->items;
    vector_for_each (sharer, sharers)
        leader = own_ns(sharer) > own_ns(leader) ? sharer : leader;
    if (leader == sharers->items)
        return;
    walk_move_to(walk, leader->reached_by);
    struct sharers former = *sharers;
    sharers->items[0] = *leader;
    sharers->count = 1;
    add_wakers(walk->graph, sharers);
    add_sharer(walk->graph, sharers, former.items->thread, former.items->reached_by);
    vector_for_each (sharer, sharers) {
        const struct sharer *known = find_sharer(&former, sharer->thread);
        *sharer = known ? *known : *sharer;
    }
}

/* Whether the thread waits briefly for others around the interval too, and not just by chance. */
static bool keeps_waiting(const struct graph *graph, const struct sharers *sharers, thread_id id)
{
    uint64_t slice = graph_run_of(graph, id)->slice_ns, waited = 0;
    struct sharers around;
    around.start_ns =
        GREATER(sharers->start_ns - LESSER(sharers->start_ns, slice), graph->threads[id].start_ns);
    around.end_ns = LESSER(sharers->end_ns + slice, graph->threads[id].end_ns);
    struct wait_range waits = waits_in(graph, &around, id);
    vector_for_each (wait, &waits)
        waited += wait->is_brief && wait->edge.waker ? waited_in(&around, wait) : 0;
    return (double)waited > SLIGHT_WAITING * (double)(around.end_ns - around.start_ns);
}

void walk_share_interval(struct path_walk *walk, uint64_t start_ns, bool stays)
{
    const struct graph *graph = walk->graph;
    struct sharers sharers;
    sharers.count = 0;
    sharers.start_ns = start_ns;
    sharers.end_ns = walk->time_ns;
    add_sharer(graph, &sharers, walk->thread, (struct graph_edge){0});
    const struct sharer *first = sharers.items;
    uint64_t whole = own_ns(first) + first->dependent_ns;
    /* Its parts were rounded down. More than that is missing only in a pause. */
    if (whole + MICROSECOND > walk->time_ns - start_ns)
        whole = walk->time_ns - start_ns;
    add_wakers(graph, &sharers);
    bool is_held_up = (double)first->dependent_ns > SLIGHT_WAITING * (double)whole;
    bool may_leave = is_held_up && !stays && keeps_waiting(graph, &sharers, walk->thread);
    walk->path->shared_ns += may_leave ? whole : 0;
    if (is_held_up && first->lock_ns > first->dependent_ns / 2 &&
        add_locked_work(walk, &sharers, whole)) {
        walk->time_ns = start_ns;
        return;
    }

    uint64_t left = whole;
    if (may_leave && first->openmp_ns > first->dependent_ns / 2)
        left -= add_serial_work(walk, &sharers, left);
    if (may_leave)
        follow_leader(walk, &sharers);
    if (first->dependent_ns)
        add_offspring(walk, &sharers);
    vector_for_each (sharer, &sharers)
        left -= add_own(walk, &sharers, sharer, left);
    if (first->dependent_ns)
        left -= add_waits(walk, &sharers, first, true, (double)left / (double)first->dependent_ns);
    walk_add_wait(walk, NULL, start_ns, walk->time_ns, left);
    walk->time_ns = start_ns;
}

void walk_open(struct path_walk *walk)
{
    const struct graph *graph = walk->graph;
    walk->lock_shares = xcalloc(graph->thread_count, sizeof *walk->lock_shares);
    for (thread_id id = 1; id < graph->thread_count; id++) {
        const struct graph_thread *thread = &graph->threads[id];
        if (thread->birth.waker &&
            thread->end_ns - thread->start_ns < graph_run_of(graph, id)->slice_ns)
            vector_push(&walk->short_lives, thread);
        vector_for_each (wait, &thread->waits) {
            if (wait->edge.kind != EDGE_LOCK)
                continue;
            walk->lock_shares[id] +=
                (double)wait->waited_ns / (double)(thread->end_ns - thread->start_ns);
            vector_push(&walk->lock_waits, wait);
        }
    }
    vector_sort(&walk->lock_waits, compare_lock_waits);
    vector_sort(&walk->short_lives, compare_births);
}

void walk_close(struct path_walk *walk)
{
    free(walk->lock_shares);
    vector_free(&walk->lock_waits);
    vector_free(&walk->short_lives);
}
