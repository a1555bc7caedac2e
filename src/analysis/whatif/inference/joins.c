/* Joins that never blocked, because the other thread was done first. They leave no trace, but after
 * an edit they may hold a thread up. */
#include "analysis/whatif/inference/ordering.h"
#include "query/origin.h"

enum {
    MOST_SAMPLES = 20000, /* on either side of a moment */
    MOST_SIBLINGS = 256,
};

/* The first sample in which a thread does something that it did not from segment `from` to `to`, or
 * NULL if there is none up to `limit`. One sample of it there may be a stray from before. */
static const struct stack_time *change_of_activity(struct ordering *ordering, uint32_t from,
                                                   uint32_t to, uint32_t limit)
{
    const struct schedule *schedule = ordering->schedule;
    const struct stack_time *samples = schedule->samples.items;
    AUTO(map_free) struct map seen = {0};
    uint32_t middle = ordering->segments[to].end_sample, fresh = 0;
    uint32_t end = LESSER(ordering->segments[limit].end_sample, middle + MOST_SAMPLES);
    for (uint32_t i =
             GREATER(ordering->segments[from].first_sample + MOST_SAMPLES, middle) - MOST_SAMPLES;
         i < end && ordering->samples_to_search; i++, ordering->samples_to_search--) {
        uint64_t activity = schedule->activities[samples[i].stack];
        if (i < middle)
            map_insert(&seen, activity)->value += i + 1 == middle ? 2 : 1;
        else if (leaves_region(schedule, i))
            return &samples[i];
        else if ((fresh = map_value(&seen, activity) > 1 ? 0 : fresh + 1) == SAMPLES_OF_A_CHANGE)
            return &samples[i + 1 - fresh];
    }
    return NULL;
}

/* The innermost place in the stack that lies in that function, or NULL. */
static const struct site *site_in(const struct store *store, stack_id id, function_id function)
{
    for (; id; id = stack_at(store, id)->caller)
        for (site_id at = location_at(store, stack_at(store, id)->location)->site; at;
             at = site_at(store, at)->inlined_at)
            if (site_at(store, at)->function == function)
                return site_at(store, at);
    return NULL;
}

/* Whether the innermost function that two stacks share went from one line to the very next. That
 * leaves no room for a join. */
static bool is_next_line(const struct store *store, stack_id before, stack_id after)
{
    for (; after; after = stack_at(store, after)->caller)
        for (site_id at = location_at(store, stack_at(store, after)->location)->site; at;
             at = site_at(store, at)->inlined_at) {
            const struct site *site = site_at(store, at);
            const struct site *earlier =
                site_is_programs(store, site) ? site_in(store, before, site->function) : NULL;
            if (earlier && earlier->line != site->line)
                return earlier->file == site->file && earlier->line + 1 == site->line;
        }
    return false;
}

/* It outlived its parent, or was idle until that ended it. */
static bool was_left_behind(const struct ordering *ordering, thread_id parent, thread_id child)
{
    const struct graph_thread *life = &ordering->threads[child];
    const struct store *store = ordering->schedule->store;
    uint64_t end_ns = ordering->threads[parent].end_ns;
    const struct graph_thread *own = &ordering->threads[parent];
    size_t next = graph_wait_after(own, life->end_ns - 1);
    bool was_stopped = next < own->waits.count && own->waits.items[next].is_brief &&
                       own->waits.items[next].edge.waker == child;
    return life->end_ns >= end_ns ||
           ((was_stopped || life->end_ns + ordering->schedule->grain_ns / 2 >= end_ns) &&
            thread_at(store, child)->process == thread_at(store, parent)->process &&
            thread_at(store, child)->running_ns < (life->end_ns - life->start_ns) / 16);
}

/* A child that ended before its parent asked for it was joined without a wait. That was at the
 * parent's next wait for a thread, or before it went on to something else. */
static void add_child_joins(struct ordering *ordering, thread_id parent,
                            const struct thread_events *births)
{
    const struct schedule *schedule = ordering->schedule;
    uint32_t last = end_of(ordering, parent), searched_from = last, join = 0, limit = last;
    vector_for_each (birth, births) {
        uint64_t end_ns = ordering->threads[birth->thread].end_ns;
        uint32_t child_end = end_of(ordering, birth->thread);
        if (ordering->is_joined[birth->thread] || was_left_behind(ordering, parent, birth->thread))
            continue;
        uint32_t at = segment_at(schedule, parent, end_ns);
        if (at < searched_from || at >= join) {
            size_t later = PARTITION_POINT(i, births->count, births->items[i].time_ns <= end_ns);
            limit = later < births->count
                        ? segment_from(schedule, parent, births->items[later].time_ns)
                        : last;
            for (join = searched_from = at;
                 join < limit && !segment_awaits_thread(&ordering->segments[join]);)
                join++;
            uint32_t forked = segment_at(schedule, parent, birth->time_ns);
            const struct stack_time *change =
                join < limit ? NULL : change_of_activity(ordering, forked, at, limit);
            join = LESSER(change ? change->segment : join + 1, limit);
        }
        require(ordering, LESSER(GREATER(join, at + 1), last), child_end, 0, IF_LIKELY | IF_TIGHT);
        require(ordering, LESSER(GREATER(limit, at + 1), last), child_end, 0, IF_LOOSE);
    }
}

/* A task that waits for one of its siblings may have asked for others too, which were done by then.
 * That is likely of the first task that could: one that was made after the other. */
static void add_sibling_joins(struct ordering *ordering, const struct thread_events *births)
{
    const struct schedule *schedule = ordering->schedule;
    bool is_claimed[MOST_SIBLINGS] = {0};
    for (size_t i = 0; births->count <= MOST_SIBLINGS && i < births->count; i++) {
        thread_id thread = births->items[i].thread;
        for (uint32_t at = schedule->strands[thread].first; at < end_of(ordering, thread); at++) {
            const struct graph_wait *wait = ordering->segments[at].wait;
            if (!wait || wait->edge.kind != EDGE_JOIN ||
                ordering->threads[wait->edge.waker].birth.waker !=
                    ordering->threads[thread].birth.waker)
                continue;
            for (size_t j = 0; j < births->count; j++) {
                thread_id other = births->items[j].thread;
                if (ordering->is_joined[other] || ordering->threads[other].end_ns >= wait->end_ns)
                    continue;
                require(ordering, at + 1, end_of(ordering, other), 0,
                        j < i && !is_claimed[j] ? IF_LIKELY | IF_TIGHT : IF_TIGHT);
                is_claimed[j] |= j < i;
            }
        }
    }
}

/* Whether the thread that ended this wait then went idle at that stack, or had done so. */
static bool is_ended_by_idler(const struct ordering *ordering, const struct graph_wait *wait,
                              stack_id stack)
{
    const struct graph_thread *waker = &ordering->threads[wait->edge.waker];
    size_t next = graph_wait_after(waker, wait->edge.time_ns + 1);
    while (next < waker->waits.count && waker->waits.items[next].is_brief &&
           waker->waits.items[next].start_ns <= wait->edge.time_ns)
        next++;
    return next < waker->waits.count && waker->waits.items[next].stack == stack &&
           waker->waits.items[next].start_ns < wait->end_ns + ordering->schedule->grain_ns / 4;
}

/* A worker that finished its round early waits in segment `idle` for its leader to start the next.
 * The leader joined it when it had waited for the last worker, or when it had done its own part. */
static void add_round_join(struct ordering *ordering, uint32_t round, uint32_t idle)
{
    const struct schedule *schedule = ordering->schedule;
    const struct graph_wait *wait = ordering->segments[idle].wait;
    thread_id leader = wait->edge.waker;
    uint32_t waking = segment_from(schedule, leader, wait->edge.time_ns);
    uint32_t then = segment_at(schedule, leader, wait->start_ns), last_wait = 0;
    for (uint32_t at = then; at < waking && ordering->samples_to_search;
         at++, ordering->samples_to_search--)
        last_wait = segment_awaits_thread(&ordering->segments[at]) ? at : last_wait;
    if (last_wait) {
        if (is_ended_by_idler(ordering, ordering->segments[last_wait].wait, wait->stack))
            require(ordering, last_wait + 1, idle, 0, IF_LIKELY | IF_TIGHT);
        return;
    }
    uint32_t from = segment_from(schedule, leader, ordering->segments[round].start_ns);
    const struct stack_time *change = change_of_activity(ordering, from, then, waking);
    if (change && change->segment > then && change->segment < waking)
        require(ordering, change->segment, idle, 0,
                wait->edge.kind == EDGE_OPENMP ? ALWAYS
                : is_next_line(schedule->store, change[-1].stack, change->stack)
                    ? IF_TIGHT
                    : IF_LIKELY | IF_TIGHT);
}

void add_unseen_joins(struct ordering *ordering, thread_id parent,
                      const struct thread_events *births)
{
    add_child_joins(ordering, parent, births);
    add_sibling_joins(ordering, births);
    uint32_t round = ordering->schedule->strands[parent].first;
    for (uint32_t at = round; at < end_of(ordering, parent); at++) {
        if (!segment_awaits_thread(&ordering->segments[at]))
            continue;
        struct graph_edge edge = ordering->segments[at].wait->edge;
        if ((edge.kind == EDGE_CONDITION || edge.kind == EDGE_OPENMP) &&
            end_of(ordering, edge.waker))
            add_round_join(ordering, round, at);
        round = at + 1;
    }
}
