/* Finds the thread that ended each wait.
 *
 * Without privileges the kernel does not say. So unless the recording names one, each thread that
 * ran near the wait's end gets a score: the odds that its kind of wait gives it, times the evidence
 * of its timing. A thread that stopped or woke just then is likelier than one that runs anyway, and
 * one that ran at the end of all such waits is likelier than one that did so by chance. */
#include "analysis/critical/activity.h"
#include "analysis/critical/building.h"
#include "analysis/critical/wait_class.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/search.h"
#include "store/tables/waits/wakeup.h"

#include <math.h>

enum {
    PEERS_SEARCHED = 3,
    DEEPEST_NESTING = 6,
    TRIES_AHEAD = 2, /* of wakers that seem to run only after the wake-up */
};

#define MOST_COINCIDENCE 20.0
#define MOST_LOG_EVIDENCE 4.0
/* The share of wake-ups in which the true waker does not seem to run at the time. */
#define MISTIMED 0.15
#define NAMED_OWNER 8.0
/* A second answer that scores this part of the best puts that in doubt. */
#define RIVAL 0.6
#define LONGEST_WAKING (4 * MILLISECOND)
#define KILLING (100 * MICROSECOND)
#define LONGEST_EXIT (100 * MILLISECOND)

struct waker_state {
    bool is_born;      /* its creator is settled up to its birth */
    size_t settled;    /* so many of its waits have their edges */
    bool is_settling;  /* the next is being given one */
    size_t long_waits; /* how many it has */
    struct VECTOR(const struct wakeup *) wakeups;
};

/* Of the long waits of one thread at one stack: those at whose end some other thread ran, or with
 * thread 0 all of them. */
struct habit {
    double waits, log_evidence;
};

struct waker_search {
    struct graph *graph;
    struct activity activity;
    struct wait_classes classes;
    struct waker_state *states; /* by thread */
    struct VECTOR(struct habit) habits;
    struct map habit_index; /* each plus one */
    struct map lock_users;  /* object and thread */
    unsigned nesting;
};

/* A wait that is looking for its waker. */
struct waking {
    const struct graph_wait *wait;
    const struct wait_class *class;
    uint64_t tolerance_ns;
    uint64_t latest_ns; /* at which it may really have ended */
    thread_id named;
};

struct scored_edge {
    struct graph_edge edge;
    double score;
};

static const struct graph_run *run_of(const struct graph *graph, thread_id thread)
{
    return &graph->runs[thread_run(graph->store, thread)];
}

static uint64_t less(uint64_t time_ns, uint64_t by_ns)
{
    return time_ns - LESSER(time_ns, by_ns);
}

static uint64_t habit_key(const struct graph_wait *wait, thread_id waker)
{
    return hash_mix(hash_mix(0, map_key_pair(wait->thread, wait->stack)), waker);
}

static struct waking waking_of(struct waker_search *search, const struct graph_wait *wait)
{
    const struct graph *graph = search->graph;
    const struct graph_thread *thread = &graph->threads[wait->thread];
    const struct graph_run *run = run_of(graph, wait->thread);
    struct waking waking = {wait, wait_class_of(&search->classes, wait), run->tolerance_ns,
                            .latest_ns = wait->end_ns};
    if (!waking.class->kind)
        return waking;
    waking.named = activity_thread(&search->activity, wait->thread,
                                   measure_at(graph->store, wait->measure)->awaited, wait->end_ns);
    if (wait->is_brief)
        return waking;
    if (graph->spins[wait->stack])
        waking.tolerance_ns = 2 * run->period_ns;
    size_t next = graph_burst_after(thread, wait->end_ns);
    uint64_t queued = next < thread->bursts.count ? thread->bursts.items[next].runnable_ns : 0;
    waking.latest_ns += waking.tolerance_ns + LESSER(queued, LONGEST_WAKING);
    return waking;
}

static void gather(const struct waker_search *search, const struct waking *waking,
                   struct candidates *candidates)
{
    const struct activity *activity = &search->activity;
    const struct graph_wait *wait = waking->wait;
    const struct wait_class *class = waking->class;
    process_id process = thread_at(search->graph->store, wait->thread)->process;
    uint64_t from =
        less(wait->end_ns, run_of(search->graph, wait->thread)->slice_ns + waking->tolerance_ns);
    uint64_t to = waking->latest_ns - wait->is_brief;
    candidates->count = 0;
    candidates_add(candidates, waking->named);
    if (class->child_end && !wait->is_brief)
        candidates_add_between(candidates, &activity->child_ends_of[process], from, to);
    for (size_t i = 0; class->peers && i < LESSER(class->peers->count, PEERS_SEARCHED); i++)
        candidates_add_between(candidates, &activity->bursts_of[class->peers->processes[i]], from,
                               to);
    if (class->own_process)
        candidates_add_between(candidates, &activity->bursts_of[process], from, to);
    if (class->stranger && activity->bursts_of[process].count < activity->bursts.count)
        candidates_add_between(candidates, &activity->bursts, from, to);
}

/* How far a burst is from the time in which the wait may have ended. */
static uint64_t distance_of(const struct waking *waking, const struct graph_burst *burst)
{
    return less(waking->wait->end_ns, burst->end_ns) + less(burst->start_ns, waking->wait->end_ns);
}

/* The long wait that the burst follows at once, or NULL. */
static const struct graph_wait *wait_before(const struct graph_thread *thread,
                                            const struct graph_burst *burst)
{
    const struct graph_wait *wait =
        burst->first_wait ? &thread->waits.items[burst->first_wait - 1] : NULL;
    return wait && !wait->is_brief && wait->end_ns == burst->start_ns ? wait : NULL;
}

/* The other thread's burst of work that is nearest to the wait's end, or NULL. */
static const struct graph_burst *nearest_burst(const struct graph *graph,
                                               const struct waking *waking, thread_id other)
{
    const struct graph_thread *thread = &graph->threads[other];
    const struct graph_wait *wait = waking->wait;
    if (other == wait->thread || thread->job != graph->threads[wait->thread].job ||
        thread->start_ns >= wait->end_ns)
        return NULL;
    size_t at = graph_burst_after(thread, wait->end_ns - 1);
    const struct graph_burst *before = at ? &thread->bursts.items[at - 1] : NULL;
    const struct graph_burst *after = at < thread->bursts.count ? &thread->bursts.items[at] : NULL;
    if (before && before->end_ns + waking->tolerance_ns <= wait->start_ns)
        before = NULL;
    const struct graph_wait *between = after ? wait_before(thread, after) : NULL;
    uint64_t blur = between && between->spins ? 2 * run_of(graph, other)->period_ns : 0;
    if (after && after->start_ns >= waking->latest_ns + blur)
        after = NULL;
    return !before || (after && distance_of(waking, after) < distance_of(waking, before)) ? after
                                                                                          : before;
}

static double life_ns(const struct graph_thread *thread)
{
    return (double)(thread->end_ns - thread->start_ns) + 1;
}

static bool stops_after(const struct graph_thread *thread, const struct graph_burst *burst)
{
    return burst == vector_last(&thread->bursts) || burst[1].start_ns != burst->end_ns;
}

/* What a peer sent may be held up on its way, as by Nagle's algorithm. That is plausible as far as
 * the delay is a small part of the wait. */
static double delay_evidence(const struct waker_search *search, const struct waking *waking,
                             thread_id other, double delay_ns)
{
    const struct store *store = search->graph->store;
    if (!wait_class_has_peer(waking->class, thread_at(store, other)->process))
        return 0;
    return fmin(0.1 * (double)waking->wait->waited_ns / (delay_ns + 1), 0.8);
}

/* How much likelier the burst's timing is if it ended the wait, than by chance. */
static double timing_evidence(struct waker_search *search, const struct waking *waking,
                              thread_id other, const struct graph_burst *burst)
{
    const struct graph_thread *thread = &search->graph->threads[other];
    const struct graph_wait *wait = waking->wait, *before = wait_before(thread, burst);
    double tolerance = (double)waking->tolerance_ns, distance = (double)distance_of(waking, burst);
    double chance =
        (double)(search->states[other].long_waits + 1) * 2 * tolerance / life_ns(thread);
    double coincidence = fmin(fmax(1 / chance, 1), MOST_COINCIDENCE);
    if (before && burst->start_ns + waking->tolerance_ns >= wait->end_ns) {
        /* Whatever woke the one may have woken both, or the waiter may have woken the other. */
        const struct wait_class *class = wait_class_of(&search->classes, before);
        bool is_later = burst->start_ns >= wait->end_ns;
        if (!wait_class_depends(class))
            return is_later ? coincidence / 2 : coincidence;
        if (before->spins && !search->graph->spins[wait->stack])
            return 1;
        if (is_later && !wait_class_depends(waking->class))
            return 0;
        bool is_alike = before->stack == wait->stack || search->graph->spins[before->stack] ||
                        (class->object && class->object == waking->class->object &&
                         class->kind == EDGE_CONDITION);
        double lateness = is_later ? pow(1 + distance / tolerance, 2) : 1;
        return (is_alike ? 0.1 : is_later ? 0.4 : sqrt(coincidence)) / lateness;
    }
    /* The end of the process ends all its threads, whatever they were doing. */
    bool is_killed = burst == vector_last(&thread->bursts) && burst->end_ns > wait->end_ns &&
                     burst->end_ns + KILLING >= search->graph->threads[wait->thread].end_ns;
    if (!is_killed && stops_after(thread, burst) && burst->end_ns <= waking->latest_ns)
        return fmax(coincidence * pow(tolerance / fmax(distance, tolerance), 2) /
                        (1 + distance / tolerance),
                    delay_evidence(search, waking, other, distance));
    return 1;
}

static struct habit *habit_of(struct waker_search *search, const struct graph_wait *wait,
                              thread_id other)
{
    struct map_entry *entry = map_insert(&search->habit_index, habit_key(wait, other));
    if (!entry->value) {
        vector_push(&search->habits, (struct habit){0});
        entry->value = search->habits.count;
    }
    return &search->habits.items[entry->value - 1];
}

static void count_habits(struct waker_search *search, const struct graph_wait *wait)
{
    struct waking waking = waking_of(search, wait);
    if (!waking.class->kind || waking.class->kind == EDGE_CHILD || waking.class->kind == EDGE_JOIN)
        return;
    struct candidates candidates;
    gather(search, &waking, &candidates);
    habit_of(search, wait, 0)->waits++;
    vector_for_each (other, &candidates) {
        const struct graph_burst *burst = nearest_burst(search->graph, &waking, *other);
        if (!burst || burst->end_ns + waking.tolerance_ns < wait->end_ns)
            continue;
        double evidence = timing_evidence(search, &waking, *other, burst);
        struct habit *habit = habit_of(search, wait, *other);
        habit->waits++;
        habit->log_evidence += log(MISTIMED + (1 - MISTIMED) * evidence);
    }
}

/* What all the thread's long waits at this stack say of the other thread: much for it, if its
 * timing fits them too well for chance, and against it as far as it was absent from them. */
static double habit_weight(const struct waker_search *search, const struct waking *waking,
                           thread_id other)
{
    const struct graph_wait *wait = waking->wait;
    const struct graph_thread *threads = search->graph->threads;
    const struct habit *habits = search->habits.items;
    uint64_t all = map_value(&search->habit_index, habit_key(wait, 0));
    uint64_t own = map_value(&search->habit_index, habit_key(wait, other));
    if (!all)
        return 1;
    struct habit habit = own ? habits[own - 1] : (struct habit){0};
    double could =
        habits[all - 1].waits * fmin(life_ns(&threads[other]) / life_ns(&threads[wait->thread]), 1);
    double evidence = habit.log_evidence + fmax(could - habit.waits, 0) * log(MISTIMED);
    evidence -= log(MOST_COINCIDENCE); /* one of them may be chance */
    if (evidence > 0)
        return exp(fmin(evidence, MOST_LOG_EVIDENCE));
    /* A process that has the other end is no accident, however seldom it writes. */
    process_id process = thread_at(search->graph->store, other)->process;
    if (process != thread_at(search->graph->store, wait->thread)->process &&
        wait_class_has_peer(waking->class, process))
        return 1;
    return pow(fmin((habit.waits + 1) / (could + 1), 1), 2);
}

/* A process frees its memory after the recording has seen it end, and only then wakes others. */
static bool ended_just_before(const struct graph *graph, const struct waking *waking,
                              thread_id other)
{
    uint64_t end = graph->threads[other].end_ns;
    uint64_t exit = LESSER(thread_at(graph->store, other)->running_ns / 16, LONGEST_EXIT);
    bool waits_for_end = waking->class->kind == EDGE_CHILD || waking->class->kind == EDGE_JOIN;
    return end <= waking->latest_ns && end + waking->tolerance_ns > waking->wait->start_ns &&
           (waits_for_end || end + exit + 2 * waking->tolerance_ns >= waking->wait->end_ns);
}

static struct scored_edge score_end(const struct waker_search *search, const struct waking *waking,
                                    thread_id other)
{
    const struct graph *graph = search->graph;
    const struct store *store = graph->store;
    const struct wait_class *class = waking->class;
    process_id own = thread_at(store, waking->wait->thread)->process;
    process_id process = thread_at(store, other)->process;
    bool is_named = other == waking->named && class->kind != EDGE_LOCK;
    bool is_child = class->child_end && process_at(store, process)->parent == own &&
                    search->activity.last_thread_of[process] == other;
    bool is_joined = process == own && (class->kind == EDGE_JOIN || is_named);
    if ((!is_child && !is_joined) || !ended_just_before(graph, waking, other))
        return (struct scored_edge){0};
    uint64_t end = graph->threads[other].end_ns, wake = waking->wait->end_ns;
    double distance = (double)(less(wake, end) + 2 * less(end, wake));
    bool is_seen = is_named || class->kind == EDGE_CHILD;
    return (struct scored_edge){
        {is_child ? EDGE_CHILD : EDGE_JOIN, is_seen ? EDGE_SEEN : EDGE_INFERRED, other, end},
        MOST_COINCIDENCE *
            (is_named ? 100 : 1 + 1 / (1 + distance / (double)waking->tolerance_ns))};
}

static struct scored_edge score_long(struct waker_search *search, const struct waking *waking,
                                     thread_id other)
{
    const struct graph_burst *burst = nearest_burst(search->graph, waking, other);
    if (!burst)
        return (struct scored_edge){0};
    struct scored_edge scored = score_end(search, waking, other);
    if (scored.score)
        return scored;
    const struct graph_wait *wait = waking->wait;
    uint64_t time = LESSER(GREATER(wait->end_ns, burst->start_ns + 1), burst->end_ns);
    scored.edge = (struct graph_edge){waking->class->kind, EDGE_INFERRED, other, time};
    scored.score = wait_class_odds(waking->class, search->graph->store, wait->thread, other);
    if (scored.score)
        scored.score *=
            timing_evidence(search, waking, other, burst) * habit_weight(search, waking, other);
    if (other == waking->named) {
        scored.score *= NAMED_OWNER;
        scored.edge.evidence = EDGE_SEEN;
    }
    return scored;
}

/* Brief waits are for whichever of the possible wakers was busiest meanwhile. */
static struct scored_edge score_brief(const struct waker_search *search,
                                      const struct waking *waking, thread_id other)
{
    const struct graph_wait *wait = waking->wait;
    const struct graph_thread *thread = &search->graph->threads[other];
    double odds = wait_class_odds(waking->class, search->graph->store, wait->thread, other);
    if (other == wait->thread || !odds)
        return (struct scored_edge){0};
    uint64_t busy = 0;
    for (size_t i = graph_burst_after(thread, wait->start_ns);
         i < thread->bursts.count && thread->bursts.items[i].start_ns < wait->end_ns; i++) {
        const struct graph_burst *burst = &thread->bursts.items[i];
        busy += part_between(burst->running_ns + burst->runnable_ns, burst->start_ns, burst->end_ns,
                             wait->start_ns, wait->end_ns);
    }
    bool is_named = other == waking->named;
    if (is_named || map_find(&search->lock_users, map_key_pair(wait->object, other)))
        odds *= is_named ? 4 * NAMED_OWNER : NAMED_OWNER;
    /* Even a thread that hardly runs is the waker, if it alone has the other end. */
    double share = (double)busy / (double)(wait->end_ns - wait->start_ns);
    return (struct scored_edge){
        {waking->class->kind, is_named ? EDGE_SEEN : EDGE_INFERRED, other, wait->end_ns},
        busy ? odds * (0.05 + share) * habit_weight(search, waking, other) : 0};
}

static function_id function_near(const struct graph *graph, thread_id id, uint64_t time_ns)
{
    const struct store *store = graph->store;
    const struct graph_thread *thread = &graph->threads[id];
    if (!thread->samples.count)
        return 0;
    uint64_t own_ns = less(time_ns, run_of(graph, id)->offset_ns);
    size_t after = PARTITION_POINT(i, thread->samples.count,
                                   sample_at(store, thread->samples.items[i])->time_ns < own_ns);
    stack_id stack = sample_at(store, thread->samples.items[after - !!after])->stack;
    return location_outer_function(store, stack_at(store, stack)->location);
}

/* It matters little which of two threads it was, if they do the same work. */
static bool is_rival(const struct graph *graph, const struct scored_edge *best,
                     const struct scored_edge *second)
{
    if (best->edge.evidence == EDGE_SEEN || second->score < RIVAL * best->score)
        return false;
    return !second->edge.waker ||
           (best->edge.kind != EDGE_LOCK &&
            function_near(graph, best->edge.waker, best->edge.time_ns) !=
                function_near(graph, second->edge.waker, second->edge.time_ns));
}

static bool settle_until(struct waker_search *search, thread_id thread, uint64_t time_ns);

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
    uint64_t offset = run_of(graph, wait->thread)->offset_ns;
    size_t after = PARTITION_POINT(i, state->wakeups.count,
                                   state->wakeups.items[i]->time_ns <= waking->latest_ns - offset);
    const struct wakeup *wakeup = after ? state->wakeups.items[after - 1] : NULL;
    if (!wakeup || wakeup->time_ns + offset <= wait->start_ns + wait->waited_ns / 2)
        return (struct graph_edge){0};
    const struct graph_burst *burst = nearest_burst(graph, waking, wakeup->waker);
    if (!burst)
        return (struct graph_edge){0};
    return (struct graph_edge){waking->class->kind, EDGE_SEEN, wakeup->waker,
                               LESSER(GREATER(wait->end_ns, burst->start_ns + 1), burst->end_ns)};
}

static struct graph_edge find_edge(struct waker_search *search, const struct graph_wait *wait)
{
    struct waking waking = waking_of(search, wait);
    if (!waking.class->kind)
        return (struct graph_edge){0};
    struct graph_edge seen =
        wait->is_brief ? (struct graph_edge){0} : recorded_edge(search, &waking);
    if (seen.waker && settle_until(search, seen.waker, seen.time_ns))
        return seen;

    struct candidates candidates;
    gather(search, &waking, &candidates);
    struct scored_edge scored[MOST_CANDIDATES + 1] = {{.score = waking.class->outside}};
    for (size_t i = 0; i < candidates.count; i++)
        scored[i + 1] = wait->is_brief ? score_brief(search, &waking, candidates.items[i])
                                       : score_long(search, &waking, candidates.items[i]);
    bool was_refused = false;
    for (unsigned tries = 0;;) {
        struct scored_edge *best = scored, none = {0}, *second = &none;
        for (size_t i = 1; i <= candidates.count; i++) {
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
            if (is_rival(search->graph, best, second))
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
    if (!edge.waker && start > run_of(graph, id)->offset_ns) {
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
        else if (!job->has_ended && thread->end_ns + run_of(graph, id)->slice_ns >= job->end_ns)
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

static void survey(struct waker_search *search)
{
    struct graph *graph = search->graph;
    table_for_each (wakeup, wakeup, graph->store)
        vector_push(&search->states[wakeup->woken].wakeups, wakeup);
    for (thread_id id = 1; id < graph->thread_count; id++) {
        vector_sort(&search->states[id].wakeups, compare_wakeups);
        graph->threads[id].birth = find_birth(search, id);
        vector_for_each (wait, &graph->threads[id].waits) {
            const struct wait_class *class = wait_class_of(&search->classes, wait);
            wait->object = class->object;
            if (class->kind == EDGE_LOCK && class->object)
                map_insert(&search->lock_users, map_key_pair(class->object, id));
            search->states[id].long_waits += !wait->is_brief;
        }
    }
    for (thread_id id = 1; id < graph->thread_count; id++)
        vector_for_each (wait, &graph->threads[id].waits)
            if (!wait->is_brief)
                count_habits(search, wait);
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
    vector_free(&search.habits);
    map_free(&search.habit_index);
    map_free(&search.lock_users);
    wait_classes_free(&search.classes);
    activity_free(&search.activity);
}
