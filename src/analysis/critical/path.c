/* Walks from each job's end to its start.
 *
 * A long wait leads to the thread that ended it. Brief waits cannot be followed one by one. Among
 * threads that wait briefly for each other, the one that waits least sets the pace: all of its own
 * time is on the path, and the time that it waits goes to those that it waits for. */
#include "analysis/critical/path.h"

#include "analysis/critical/building.h"
#include "base/search.h"

#include <math.h>

enum {
    MOST_MEMBERS = 64,
    LOCK_WAITS_SEARCHED = 64,
    MOST_IDLE_HOPS = 256, /* edges followed without getting any earlier */
};

/* A thread that waits for less than this part of its time still sets its own pace. */
#define SLIGHT_WAITING 0.1

struct path_walk {
    const struct graph *graph;
    struct critical_path *path; /* latest first, until the end */
    const double *lock_shares;  /* by thread: the part of its life in which it waits for locks */
    struct VECTOR(const struct graph_wait *) lock_waits;    /* by lock, then time */
    struct VECTOR(const struct graph_thread *) short_lives; /* of under a slice, by their start */
    thread_id thread;
    uint64_t time_ns;
};

/* A thread's time in an interval. */
struct member {
    thread_id thread;
    uint64_t running_ns, runnable_ns;
    uint64_t outside_ns, dependent_ns, lock_ns; /* its waits; the last is a part of the second */
    struct graph_edge reached_by;
};

struct members {
    struct member items[MOST_MEMBERS];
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
static struct wait_range waits_in(const struct graph *graph, const struct members *members,
                                  thread_id id)
{
    const struct graph_thread *thread = &graph->threads[id];
    size_t first = graph_wait_after(thread, members->start_ns), end = first;
    while (end < thread->waits.count && thread->waits.items[end].start_ns < members->end_ns)
        end++;
    return (struct wait_range){end > first ? thread->waits.items + first : NULL, end - first};
}

static uint64_t waited_in(const struct members *members, const struct graph_wait *wait)
{
    return part_between(wait->waited_ns, wait->start_ns, wait->end_ns, members->start_ns,
                        members->end_ns);
}

static uint64_t own_ns(const struct member *member)
{
    return member->running_ns + member->runnable_ns + member->outside_ns;
}

static struct member *find_member(struct members *members, thread_id id)
{
    vector_for_each (member, members)
        if (member->thread == id)
            return member;
    return NULL;
}

static void add_member(const struct graph *graph, struct members *members, thread_id id,
                       struct graph_edge reached_by)
{
    if (members->count == MOST_MEMBERS || find_member(members, id))
        return;
    const struct graph_thread *thread = &graph->threads[id];
    uint64_t from = members->start_ns, to = members->end_ns;
    struct member member = {id, .reached_by = reached_by};
    for (size_t i = graph_burst_after(thread, from);
         i < thread->bursts.count && thread->bursts.items[i].start_ns < to; i++) {
        const struct graph_burst *burst = &thread->bursts.items[i];
        member.running_ns +=
            part_between(burst->running_ns, burst->start_ns, burst->end_ns, from, to);
        member.runnable_ns +=
            part_between(burst->runnable_ns, burst->start_ns, burst->end_ns, from, to);
    }
    struct wait_range waits = waits_in(graph, members, id);
    vector_for_each (wait, &waits) {
        *(wait->edge.waker ? &member.dependent_ns : &member.outside_ns) += waited_in(members, wait);
        member.lock_ns += wait->edge.kind == EDGE_LOCK ? waited_in(members, wait) : 0;
    }
    members->items[members->count++] = member;
}

/* The first member, then those that it waits for, then those that they wait for. */
static void add_wakers(const struct graph *graph, struct members *members)
{
    double slight = SLIGHT_WAITING / 4 * (double)(members->end_ns - members->start_ns);
    for (size_t i = 0; i < members->count; i++) {
        struct wait_range waits = waits_in(graph, members, members->items[i].thread);
        vector_for_each (wait, &waits)
            if (wait->edge.waker && (double)waited_in(members, wait) >
                                        fmin(slight, (double)members->items[i].dependent_ns / 4))
                add_member(graph, members, wait->edge.waker, wait->edge);
    }
}

/* A thread that starts many short-lived ones waits for all of them, though an edge names one. */
static void add_offspring(const struct path_walk *walk, struct members *members)
{
    const struct graph *graph = walk->graph;
    const struct graph_thread *const *born = walk->short_lives.items;
    uint64_t slice = graph->runs[thread_run(graph->store, members->items->thread)].slice_ns;
    for (size_t i = PARTITION_POINT(at, walk->short_lives.count,
                                    born[at]->start_ns + slice < members->start_ns);
         i < walk->short_lives.count && born[i]->start_ns < members->end_ns &&
         members->count < MOST_MEMBERS;
         i++)
        if (born[i]->end_ns > members->start_ns && find_member(members, born[i]->birth.waker))
            add_member(graph, members, (thread_id)(born[i] - graph->threads), born[i]->birth);
}

static void add_step(struct path_walk *walk, struct path_step step)
{
    uint64_t length = step.running_ns + step.runnable_ns + step.waited_ns;
    if (!length)
        return;
    struct critical_path *path = walk->path;
    step.stretch = (uint32_t)path->stretches.count - 1;
    vector_push(&path->steps, step);
    path->elapsed_ns += length;
    if (vector_last(&path->stretches)->evidence == EDGE_DOUBTFUL ||
        (step.wait && !step.wait->edge.waker && step.wait->edge.evidence == EDGE_DOUBTFUL))
        path->doubtful_ns += length;
}

static void add_wait(struct path_walk *walk, const struct graph_wait *wait, uint64_t start_ns,
                     uint64_t end_ns, uint64_t waited_ns)
{
    add_step(walk, (struct path_step){start_ns, end_ns, .waited_ns = waited_ns, .wait = wait,
                                      .thread = wait ? wait->thread : walk->thread});
}

static uint64_t times(uint64_t amount, double part)
{
    return part < 1 ? (uint64_t)((double)amount * part) : amount;
}

/* Puts that part of the member's waits on the path: those with a waker, or those without. */
static uint64_t add_waits(struct path_walk *walk, const struct members *members,
                          const struct member *member, bool with_waker, double part)
{
    uint64_t from = members->start_ns, to = members->end_ns, added = 0;
    struct wait_range waits = waits_in(walk->graph, members, member->thread);
    vector_for_each (wait, &waits)
        if (!wait->edge.waker != with_waker) {
            uint64_t waited = times(waited_in(members, wait), part);
            add_wait(walk, wait, GREATER(from, wait->start_ns), LESSER(to, wait->end_ns), waited);
            added += waited;
        }
    return added;
}

/* Puts the member's own time on the path, but no more than `most_ns`. Returns how much. */
static uint64_t add_own(struct path_walk *walk, const struct members *members,
                        const struct member *member, uint64_t most_ns)
{
    if (!most_ns || !own_ns(member))
        return 0;
    double part = fmin((double)most_ns / (double)own_ns(member), 1);
    struct path_step step = {members->start_ns,
                             members->end_ns,
                             times(member->running_ns, part),
                             times(member->runnable_ns, part),
                             .part = part,
                             .thread = member->thread};
    add_step(walk, step);
    return step.running_ns + step.runnable_ns + add_waits(walk, members, member, false, part);
}

/* The part of a thread's work in and around the interval that held a lock. */
static double locked_part(const struct graph *graph, const struct members *members, thread_id id)
{
    const struct store *store = graph->store;
    const struct graph_thread *thread = &graph->threads[id];
    const struct graph_run *run = &graph->runs[thread_run(store, id)];
    double all = 0, locked = 0;
    for (size_t i = PARTITION_POINT(at, thread->samples.count,
                                    sample_at(store, thread->samples.items[at])->time_ns +
                                            run->offset_ns + run->slice_ns <
                                        members->start_ns);
         i < thread->samples.count; i++) {
        const struct sample *sample = sample_at(store, thread->samples.items[i]);
        if (sample->time_ns + run->offset_ns > members->end_ns + run->slice_ns)
            break;
        all += (double)sample->weight;
        locked += graph->holds_lock[sample->stack] ? (double)sample->weight : 0;
    }
    return all ? locked / all : 0;
}

/* Those that waited for the same lock at about that time, the nearest first. */
static void add_contenders(const struct path_walk *walk, struct members *members,
                           const struct graph_wait *wait)
{
    const struct graph_wait *const *all = walk->lock_waits.items;
    size_t count = walk->lock_waits.count;
    size_t at = PARTITION_POINT(i, count, compare_lock_waits(&all[i], &wait) < 0);
    for (size_t distance = 1; distance <= LOCK_WAITS_SEARCHED; distance++) {
        if (at >= distance && all[at - distance]->object == wait->object)
            add_member(walk->graph, members, all[at - distance]->thread, wait->edge);
        if (at + distance < count && all[at + distance]->object == wait->object)
            add_member(walk->graph, members, all[at + distance]->thread, wait->edge);
    }
}

/* Threads that queue for a lock go at its pace, so what they do with it held comes first. The rest
 * is the time that it takes to hand the lock on. False if the lock is mostly free. */
static bool add_locked_work(struct path_walk *walk, struct members *members, uint64_t whole_ns)
{
    const struct graph *graph = walk->graph;
    const struct member *first = members->items;
    struct wait_range waits = waits_in(graph, members, first->thread);
    const struct graph_wait *longest = NULL;
    vector_for_each (wait, &waits)
        if (wait->edge.kind == EDGE_LOCK && (!longest || wait->waited_ns > longest->waited_ns))
            longest = wait;
    size_t wakers = members->count;
    if (longest)
        add_contenders(walk, members, longest);
    double parts[MOST_MEMBERS], held = 0, preempted = 0;
    for (size_t i = 0; i < members->count; i++) {
        const struct member *member = &members->items[i];
        parts[i] = member->running_ns ? locked_part(graph, members, member->thread) : 0;
        held += parts[i] * (double)member->running_ns;
        preempted += parts[i] * (double)member->runnable_ns;
    }
    if (held + preempted < (double)whole_ns / 2) {
        members->count = wakers;
        return false;
    }
    double part = fmin((double)whole_ns / fmax(held, 1), 1);
    double preempted_part = fmin(fmax((double)whole_ns - held, 0) / fmax(preempted, 1), 1);
    uint64_t left = whole_ns;
    for (size_t i = 0; i < members->count; i++) {
        const struct member *member = &members->items[i];
        uint64_t running = LESSER(times(member->running_ns, parts[i] * part), left);
        uint64_t runnable =
            LESSER(times(member->runnable_ns, parts[i] * preempted_part), left - running);
        add_step(walk,
                 (struct path_step){members->start_ns, members->end_ns, running, runnable,
                                    .part = part, .only_locked = true, .thread = member->thread});
        left -= running + runnable;
    }
    left -= add_waits(walk, members, first, true, (double)left / (double)first->dependent_ns);
    left -= add_own(walk, members, first, left);
    add_wait(walk, NULL, members->start_ns, members->end_ns, left);
    return true;
}

static void move_to(struct path_walk *walk, struct graph_edge edge)
{
    struct critical_path *path = walk->path;
    if (path->stretches.count)
        vector_last(&path->stretches)->start_ns = walk->time_ns;
    vector_push(&path->stretches, (struct path_stretch){walk->time_ns, walk->time_ns, edge.waker,
                                                        edge.kind, edge.evidence, walk->thread});
    walk->thread = edge.waker;
}

/* Whether the thread waits briefly for others around the interval too, and not just by chance. */
static bool keeps_waiting(const struct graph *graph, const struct members *members, thread_id id)
{
    uint64_t slice = graph->runs[thread_run(graph->store, id)].slice_ns, waited = 0;
    struct members around;
    around.start_ns =
        GREATER(members->start_ns - LESSER(members->start_ns, slice), graph->threads[id].start_ns);
    around.end_ns = LESSER(members->end_ns + slice, graph->threads[id].end_ns);
    struct wait_range waits = waits_in(graph, &around, id);
    vector_for_each (wait, &waits)
        waited += wait->is_brief && wait->edge.waker ? waited_in(&around, wait) : 0;
    return (double)waited > SLIGHT_WAITING * (double)(around.end_ns - around.start_ns);
}

/* Takes the walk back to `start_ns`. Unless it `stays`, it may end in another thread. */
static void share_interval(struct path_walk *walk, uint64_t start_ns, bool stays)
{
    const struct graph *graph = walk->graph;
    struct members members;
    members.count = 0;
    members.start_ns = start_ns;
    members.end_ns = walk->time_ns;
    add_member(graph, &members, walk->thread, (struct graph_edge){0});
    const struct member *first = members.items;
    uint64_t whole = own_ns(first) + first->dependent_ns;
    add_wakers(graph, &members);
    bool is_held_up = (double)first->dependent_ns > SLIGHT_WAITING * (double)whole;
    bool may_leave = is_held_up && !stays && keeps_waiting(graph, &members, walk->thread);
    walk->path->shared_ns += may_leave ? whole : 0;
    if (is_held_up && first->lock_ns > first->dependent_ns / 2 &&
        add_locked_work(walk, &members, whole)) {
        walk->time_ns = start_ns;
        return;
    }

    const struct member *leader = first;
    vector_for_each (member, &members)
        if (may_leave && own_ns(member) > own_ns(leader))
            leader = member;
    if (leader != first) {
        struct member chosen = *leader, former = *first;
        move_to(walk, chosen.reached_by);
        members.items[0] = chosen;
        members.count = 1;
        add_wakers(graph, &members);
        add_member(graph, &members, former.thread, former.reached_by);
    }
    if (first->dependent_ns)
        add_offspring(walk, &members);
    uint64_t left = whole;
    vector_for_each (member, &members)
        left -= add_own(walk, &members, member, left);
    if (first->dependent_ns)
        left -= add_waits(walk, &members, first, true, (double)left / (double)first->dependent_ns);
    add_wait(walk, NULL, start_ns, walk->time_ns, left);
    walk->time_ns = start_ns;
}

static void pass_long_wait(struct path_walk *walk, const struct graph_wait *wait, bool may_leave)
{
    const struct graph_edge *edge = &wait->edge;
    /* Threads take a lock in any order. One that seldom waits for it is only delayed. */
    if (edge->kind == EDGE_LOCK && walk->lock_shares[wait->thread] < SLIGHT_WAITING) {
        share_interval(walk, wait->start_ns, true);
        return;
    }
    bool leaves = edge->waker && may_leave;
    uint64_t start =
        leaves ? GREATER(LESSER(edge->time_ns, walk->time_ns), wait->start_ns) : wait->start_ns;
    add_wait(walk, wait, start, walk->time_ns, walk->time_ns - start);
    walk->time_ns = start;
    if (leaves)
        move_to(walk, *edge);
}

/* Nothing is known of the thread from that time to the walk's. */
static void pass_gap(struct path_walk *walk, uint64_t start_ns)
{
    const struct store *store = walk->graph->store;
    if (!run_at(store, thread_run(store, walk->thread))->paused_ns)
        add_wait(walk, NULL, start_ns, walk->time_ns, walk->time_ns - start_ns);
    walk->time_ns = start_ns;
}

static void step_back(struct path_walk *walk, const struct graph_job *job, bool may_leave)
{
    const struct graph_thread *thread = &walk->graph->threads[walk->thread];
    uint64_t time = walk->time_ns;
    if (time <= thread->start_ns) {
        bool leaves = thread->birth.waker && may_leave;
        pass_gap(walk, leaves ? LESSER(thread->birth.time_ns, time) : job->start_ns);
        if (leaves)
            move_to(walk, thread->birth);
        return;
    }
    size_t burst = graph_burst_after(thread, time - 1), wait = graph_wait_after(thread, time - 1);
    if (burst < thread->bursts.count && thread->bursts.items[burst].start_ns < time) {
        share_interval(walk, thread->bursts.items[burst].start_ns, false);
    } else if (wait < thread->waits.count && thread->waits.items[wait].start_ns < time) {
        pass_long_wait(walk, &thread->waits.items[wait], may_leave);
    } else {
        uint64_t known = burst ? thread->bursts.items[burst - 1].end_ns : thread->start_ns;
        pass_gap(walk, wait ? GREATER(known, thread->waits.items[wait - 1].end_ns) : known);
    }
}

static void walk_job(struct path_walk *walk, const struct graph_job *job)
{
    if (!job->last)
        return;
    struct critical_path *path = walk->path;
    walk->thread = job->last;
    walk->time_ns = job->end_ns;
    vector_push(&path->stretches,
                (struct path_stretch){job->end_ns, job->end_ns, .thread = job->last});
    for (unsigned idle_hops = 0; walk->time_ns > job->start_ns;) {
        uint64_t before = walk->time_ns;
        step_back(walk, job, idle_hops < MOST_IDLE_HOPS);
        idle_hops = walk->time_ns < before ? 0 : idle_hops + 1;
    }
    vector_last(&path->stretches)->start_ns = job->start_ns;
}

#define reverse(vector)                                                                            \
    for (size_t low = 0, high = (vector)->count; low + 1 < high; low++, high--) {                  \
        __typeof__(*(vector)->items) item = (vector)->items[low];                                  \
        (vector)->items[low] = (vector)->items[high - 1];                                          \
        (vector)->items[high - 1] = item;                                                          \
    }

void critical_path_find(struct critical_path *path, const struct graph *graph)
{
    *path = (struct critical_path){0};
    AUTO_FREE double *lock_shares = xcalloc(graph->thread_count, sizeof *lock_shares);
    struct path_walk walk = {graph, path, .lock_shares = lock_shares};
    for (thread_id id = 1; id < graph->thread_count; id++) {
        const struct graph_thread *thread = &graph->threads[id];
        if (thread->birth.waker &&
            thread->end_ns - thread->start_ns < graph->runs[thread_run(graph->store, id)].slice_ns)
            vector_push(&walk.short_lives, thread);
        vector_for_each (wait, &thread->waits) {
            if (wait->edge.kind != EDGE_LOCK)
                continue;
            lock_shares[id] +=
                (double)wait->waited_ns / (double)(thread->end_ns - thread->start_ns);
            vector_push(&walk.lock_waits, wait);
        }
    }
    vector_sort(&walk.lock_waits, compare_lock_waits);
    vector_sort(&walk.short_lives, compare_births);
    for (size_t job = graph->jobs.count; job--;)
        walk_job(&walk, &graph->jobs.items[job]);
    vector_free(&walk.lock_waits);
    vector_free(&walk.short_lives);
    reverse(&path->steps);
    reverse(&path->stretches);
    vector_for_each (step, &path->steps)
        step->stretch = (uint32_t)path->stretches.count - 1 - step->stretch;
}

void critical_path_free(struct critical_path *path)
{
    vector_free(&path->steps);
    vector_free(&path->stretches);
}
