/* Gives each wait the edge with the best score that leaves the graph without a cycle. */
#include "analysis/critical/wakers/search.h"

#include "base/search.h"
#include "store/profile/profile.h"

enum {
    DEEPEST_NESTING = 6,
    TRIES_AHEAD = 2, /* of wakers that seem to run only after the wake-up */
};

static bool settle_until(struct waker_search *search, thread_id id, uint64_t time_ns);

/* A thread that woke at the same moment is no waker if nothing else can have woken it: then it was
 * the other way round. */
static bool may_wake(struct waker_search *search, const struct graph_edge *edge)
{
    struct waker_state *state = &search->states[edge->waker];
    size_t before = state->settled;
    if (!settle_until(search, edge->waker, edge->time_ns))
        return false;
    if (state->settled == before)
        return true;
    const struct graph_wait *last =
        &search->graph->threads[edge->waker].waits.items[state->settled - 1];
    if (last->is_brief || last->edge.waker || last->end_ns + 1 != edge->time_ns)
        return true;
    const struct wait_class *class = wait_class_of(&search->classes, last);
    bool is_reversed = class->kind && class->outside < 1;
    state->settled -= is_reversed;
    return !is_reversed;
}

/* Under --locks, the thread that released the lock. */
static struct graph_edge recorded_edge(struct waker_search *search, const struct waking *waking)
{
    const struct graph *graph = search->graph;
    const struct graph_wait *wait = waking->wait;
    const struct waker_state *state = &search->states[wait->thread];
    uint64_t offset = graph_run_of(graph, wait->thread)->offset_ns;
    size_t after = PARTITION_POINT(i, state->wakeups.count,
                                   state->wakeups.items[i]->time_ns <= waking->latest_ns - offset);
    const struct wakeup *wakeup = after ? state->wakeups.items[after - 1] : NULL;
    if (!wakeup || wakeup->time_ns + offset <= wait->start_ns + wait->waited_ns / 2)
        return (struct graph_edge){0};
    const struct graph_burst *burst = waking_nearest_burst(graph, waking, wakeup->waker);
    if (!burst)
        return (struct graph_edge){0};
    return (struct graph_edge){waking->class->kind, EDGE_SEEN, wakeup->waker,
                               LESSER(GREATER(wait->end_ns, burst->start_ns + 1), burst->end_ns)};
}

static struct graph_edge find_edge(struct waker_search *search, const struct graph_wait *wait)
{
    struct waking waking = waking_of(search, wait);
    if (!waking.class->kind) {
        bool polls = wait->edge.waker && settle_until(search, wait->edge.waker, wait->edge.time_ns);
        return polls ? wait->edge : (struct graph_edge){0};
    }
    struct graph_edge seen =
        wait->is_brief ? (struct graph_edge){0} : recorded_edge(search, &waking);
    if (seen.waker && settle_until(search, seen.waker, seen.time_ns))
        return seen;

    struct waker_candidates candidates;
    waking_gather(search, &waking, &candidates);
    struct scored_edge scored[2 * MOST_CANDIDATES + 1];
    size_t count = 1;
    scored[0] = (struct scored_edge){.score = waking.class->outside};
    struct waking behind = waking;
    behind.latest_ns = wait->end_ns;
    vector_for_each (other, &candidates) {
        scored[count++] = wait->is_brief ? waking_score_brief(search, &waking, *other)
                                         : waking_score_long(search, &waking, *other);
        if (scored[count - 1].edge.time_ns > wait->end_ns)
            scored[count++] = waking_score_long(search, &behind, *other);
    }
    bool was_refused = false;
    for (unsigned tries = 0;;) {
        struct scored_edge *best = scored, none = {0}, *second = &none;
        for (size_t i = 1; i < count; i++) {
            if (scored[i].score > best->score) {
                second = best;
                best = &scored[i];
            } else if (scored[i].score > second->score) {
                second = &scored[i];
            }
        }
        if (!best->edge.waker) {
            bool is_unsure = (was_refused || wait_class_depends(waking.class)) &&
                             !search->graph->spins[wait->stack];
            return (struct graph_edge){.evidence = is_unsure || second->score >= RIVAL * best->score
                                                       ? EDGE_DOUBTFUL
                                                       : EDGE_SEEN};
        }
        bool is_ahead = best->edge.time_ns > wait->end_ns;
        if (wait->is_brief ||
            ((!is_ahead || tries++ < TRIES_AHEAD) && may_wake(search, &best->edge))) {
            if (second->edge.waker != best->edge.waker &&
                edge_has_rival(search->graph, best, second))
                best->edge.evidence = EDGE_DOUBTFUL;
            /* A thread that is always at work fits any wake-up, and so hides a true waker. */
            for (size_t i = 1; best->runs_anyway && best->edge.evidence != EDGE_SEEN && i < count;
                 i++)
                if (scored[i].woke_itself && scored[i].edge.waker != best->edge.waker)
                    best->edge.evidence = EDGE_DOUBTFUL;
            return best->edge;
        }
        best->score = 0;
        was_refused = true;
    }
}

/* An edge may only leave a part of a thread whose own edges are settled, which rules out cycles.
 * False if that part waits for the edge that is being looked for. */
static bool settle_until(struct waker_search *search, thread_id id, uint64_t time_ns)
{
    struct graph_thread *thread = &search->graph->threads[id];
    struct waker_state *state = &search->states[id];
    if (!state->is_born) {
        if (search->nesting == DEEPEST_NESTING)
            return false;
        search->nesting++;
        state->is_born = !thread->birth.waker ||
                         settle_until(search, thread->birth.waker, thread->birth.time_ns);
        search->nesting--;
        if (!state->is_born)
            return false;
    }
    while (state->settled < thread->waits.count) {
        struct graph_wait *wait = &thread->waits.items[state->settled];
        if (wait->end_ns > time_ns)
            break;
        if (state->is_settling || search->nesting == DEEPEST_NESTING)
            return false;
        state->is_settling = true;
        search->nesting++;
        wait->edge = find_edge(search, wait);
        search->nesting--;
        state->is_settling = false;
        state->settled++;
    }
    return true;
}

/* A recording that lacks the creator has the process's other threads, or its parent's. */
static struct graph_edge find_birth(const struct waker_search *search, thread_id id)
{
    const struct graph *graph = search->graph;
    const struct store *store = graph->store;
    const struct thread *row = thread_at(store, id);
    uint64_t start = graph->threads[id].start_ns;
    struct graph_edge edge = {EDGE_FORK, EDGE_SEEN,
                              activity_thread(&search->activity, id, row->creator, start), start};
    if (!edge.waker && start > graph_run_of(graph, id)->offset_ns) {
        process_id maker =
            thread_is_main(store, row) ? process_at(store, row->process)->parent : row->process;
        edge.evidence = EDGE_INFERRED;
        edge.waker = search->activity.last_thread_of[maker];
    }
    const struct graph_thread *creator = &graph->threads[edge.waker];
    edge.time_ns = LESSER(start, creator->end_ns);
    /* The creator cannot have been in a wait, so that is mistimed. */
    size_t at = graph_wait_after(creator, edge.time_ns);
    const struct graph_wait *wait = at < creator->waits.count ? &creator->waits.items[at] : NULL;
    if (wait && !wait->is_brief && wait->start_ns < edge.time_ns)
        edge.time_ns = edge.time_ns - wait->start_ns < wait->end_ns - edge.time_ns ? wait->start_ns
                                                                                   : wait->end_ns;
    bool is_older = creator->start_ns < start || (creator->start_ns == start && edge.waker < id);
    return edge.waker && is_older && creator->job == graph->threads[id].job
               ? edge
               : (struct graph_edge){0};
}

static void choose_last_threads(const struct waker_search *search)
{
    const struct graph *graph = search->graph;
    const struct store *store = graph->store;
    AUTO_FREE double *claims = xcalloc(graph->jobs.count, sizeof *claims);
    for (thread_id id = 1; id < graph->thread_count; id++) {
        const struct graph_thread *thread = &graph->threads[id];
        const struct thread *row = thread_at(store, id);
        if (!thread->end_ns)
            continue;
        struct graph_job *job = &graph->jobs.items[thread->job];
        double claim = (double)thread->end_ns;
        if (job->has_ended && (process_at(store, row->process)->parent ||
                               search->activity.last_thread_of[row->process] != id))
            claim = 0.5;
        else if (!job->has_ended &&
                 thread->end_ns + graph_run_of(graph, id)->slice_ns >= job->end_ns)
            claim = (double)job->end_ns + (double)row->running_ns;
        if (claim > claims[thread->job]) {
            claims[thread->job] = claim;
            job->last = id;
        }
    }
}

static int compare_wakeups(const void *left, const void *right)
{
    const struct wakeup *const *a = left, *const *b = right;
    return COMPARE((*a)->time_ns, (*b)->time_ns);
}

/* Go's monitor thread does wake others, to preempt a goroutine, but no work waits for it. */
static bool is_in_monitor(const struct store *store, stack_id id)
{
    for (; id; id = stack_at(store, id)->caller) {
        const struct site *site =
            site_at(store, location_at(store, stack_at(store, id)->location)->site);
        if (!strcmp(function_name(store, site->function), "runtime.sysmon"))
            return true;
    }
    return false;
}

static void survey(struct waker_search *search)
{
    struct graph *graph = search->graph;
    table_for_each (wakeup, wakeup, graph->store)
        vector_push(&search->states[wakeup->woken].wakeups, wakeup);
    for (thread_id id = 1; id < graph->thread_count; id++) {
        vector_sort(&search->states[id].wakeups, compare_wakeups);
        graph->threads[id].birth = find_birth(search, id);
        bool has_stack = false;
        vector_for_each (wait, &graph->threads[id].waits) {
            if (!has_stack && stack_at(graph->store, wait->stack)->caller) {
                has_stack = true;
                search->states[id].is_monitor = is_in_monitor(graph->store, wait->stack);
            }
            const struct wait_class *class = wait_class_of(&search->classes, wait);
            wait->object = class->object;
            if (class->kind == EDGE_LOCK && class->object)
                map_insert(&search->lock_users, map_key_pair(class->object, id));
            search->states[id].long_waits += !wait->is_brief;
        }
    }
    for (thread_id id = 1; id < graph->thread_count; id++) {
        find_polling(search, id);
        vector_for_each (wait, &graph->threads[id].waits)
            if (!wait->is_brief)
                waking_tally(search, wait);
    }
}

void graph_find_wakers(struct graph *graph)
{
    struct waker_search search = {graph,
                                  .states = xcalloc(graph->thread_count, sizeof *search.states)};
    activity_open(&search.activity, graph);
    wait_classes_open(&search.classes, graph);
    survey(&search);
    /* In order of time, so that settling one edge seldom needs another. */
    vector_for_each (burst, &search.activity.bursts)
        settle_until(&search, burst->thread, burst->time_ns);
    for (thread_id id = 1; id < graph->thread_count; id++)
        settle_until(&search, id, UINT64_MAX);
    choose_last_threads(&search);

    for (thread_id id = 0; id < graph->thread_count; id++)
        vector_free(&search.states[id].wakeups);
    free(search.states);
    vector_free(&search.tallies);
    map_free(&search.tally_index);
    map_free(&search.lock_users);
    wait_classes_free(&search.classes);
    activity_free(&search.activity);
}
