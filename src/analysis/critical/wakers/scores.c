/* Scores the threads that may have ended a wait.
 *
 * Without privileges the kernel does not say. So unless the recording names one, each thread that
 * ran near the wait's end gets a score: the odds that its kind of wait gives it, times the evidence
 * of its timing. A thread that stopped or woke just then is likelier than one that runs anyway, and
 * one that ran at the end of all such waits is likelier than one that did so by chance. */
#include "analysis/critical/wakers/search.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/search.h"

#include <math.h>

enum {
    PEERS_SEARCHED = 3
};

#define MOST_COINCIDENCE 20.0
#define MOST_LOG_EVIDENCE 4.0
/* The share of wake-ups in which the true waker does not seem to run at the time. */
#define MISTIMED 0.15
/* Where threads are polled, two wake-ups that one round sees are timed to this part of the
 * tolerance. That is so for about half of those that belong together. */
#define SAME_ROUND 0.125
/* A thread whose tally is this good cannot be ruled out as a waker by timing that is too coarse. */
#define FAIR_TALLY 0.25
/* The evidence of a thread that stops to wait for the same thing. Workers that take turns at one
 * queue do so regularly, and the one that stops also frees a core for the other. */
#define FELLOW_WAITER 0.7
/* The odds for a thread that was seen to own the mutex. */
#define NAMED_OWNER 8.0
#define LONGEST_WAKING (4 * MILLISECOND)
#define LONGEST_EXIT (100 * MILLISECOND)
/* The threads of a process that exits end within this time of each other. */
#define KILLING (100 * MICROSECOND)

static uint64_t tally_key(const struct graph_wait *wait, thread_id waker)
{
    return hash_mix(hash_mix(0, map_key_pair(wait->thread, wait->stack)), waker);
}

struct waking waking_of(struct waker_search *search, const struct graph_wait *wait)
{
    const struct graph *graph = search->graph;
    const struct graph_thread *thread = &graph->threads[wait->thread];
    const struct graph_run *run = graph_run_of(graph, wait->thread);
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

void waking_gather(const struct waker_search *search, const struct waking *waking,
                   struct waker_candidates *candidates)
{
    const struct thread_activity *activity = &search->activity;
    const struct graph_wait *wait = waking->wait;
    const struct wait_class *class = waking->class;
    process_id process = thread_at(search->graph->store, wait->thread)->process;
    uint64_t from = time_less(wait->end_ns, graph_run_of(search->graph, wait->thread)->slice_ns +
                                                waking->tolerance_ns);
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
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++)
        if (!search->states[candidates->items[i]].is_monitor)
            candidates->items[kept++] = candidates->items[i];
    candidates->count = kept;
}

/* How far a burst is from the time in which the wait may have ended. */
static uint64_t distance_of(const struct waking *waking, const struct graph_burst *burst)
{
    return time_less(waking->wait->end_ns, burst->end_ns) +
           time_less(burst->start_ns, waking->wait->end_ns);
}

/* The long wait that the burst follows at once, or NULL. */
static const struct graph_wait *wait_before(const struct graph_thread *thread,
                                            const struct graph_burst *burst)
{
    const struct graph_wait *wait =
        burst->first_wait ? &thread->waits.items[burst->first_wait - 1] : NULL;
    return wait && !wait->is_brief && wait->end_ns == burst->start_ns ? wait : NULL;
}

const struct graph_burst *waking_nearest_burst(const struct graph *graph,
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
    uint64_t blur = between && between->spins && waking->latest_ns > wait->end_ns
                        ? 2 * graph_run_of(graph, other)->period_ns
                        : 0;
    if (after && after->start_ns >= waking->latest_ns + blur)
        after = NULL;
    return !before || (after && distance_of(waking, after) < distance_of(waking, before)) ? after
                                                                                          : before;
}

static double life_ns(const struct graph_thread *thread)
{
    return (double)(thread->end_ns - thread->start_ns) + 1;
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

static bool stops_at(const struct graph_thread *thread, const struct graph_burst *burst,
                     stack_id stack)
{
    size_t next = burst->first_wait + burst->wait_count;
    return next < thread->waits.count && thread->waits.items[next].start_ns == burst->end_ns &&
           !thread->waits.items[next].is_brief && thread->waits.items[next].stack == stack;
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
        double lateness = is_later ? pow(1 + distance / tolerance, 2) : 1;
        double apart = fabs((double)burst->start_ns - (double)wait->end_ns);
        if (!wait_class_depends(class) && graph_run_of(search->graph, other)->is_polled &&
            apart < SAME_ROUND * tolerance)
            return fmin(fmax(0.5 / (SAME_ROUND * chance), 1), MOST_COINCIDENCE);
        if (!wait_class_depends(class))
            return coincidence / (class->kind ? lateness : 1) / (is_later ? 2 : 1);
        if (before->spins && !search->graph->spins[wait->stack])
            return 1;
        if (is_later && !wait_class_depends(waking->class))
            return 0;
        bool is_alike = before->stack == wait->stack || search->graph->spins[before->stack] ||
                        (class->object && class->object == waking->class->object &&
                         class->kind == EDGE_CONDITION);
        return (is_alike ? 0.1 : is_later ? 0.4 : sqrt(coincidence)) / lateness;
    }
    /* The end of the process ends all its threads, whatever they were doing. */
    bool is_killed = burst == vector_last(&thread->bursts) && burst->end_ns > wait->end_ns &&
                     burst->end_ns + KILLING >= search->graph->threads[wait->thread].end_ns;
    if (waking->class->kind == EDGE_CONDITION && stops_at(thread, burst, wait->stack))
        return FELLOW_WAITER * pow(tolerance / fmax(distance, tolerance), 2);
    if (!is_killed && burst_is_last_in_row(thread, burst) && burst->end_ns <= waking->latest_ns)
        return fmax(coincidence * pow(tolerance / fmax(distance, tolerance), 2) /
                        (1 + distance / tolerance),
                    delay_evidence(search, waking, other, distance));
    return 1;
}

static struct wake_tally *tally_of(struct waker_search *search, const struct graph_wait *wait,
                                   thread_id other)
{
    struct map_entry *entry = map_insert(&search->tally_index, tally_key(wait, other));
    if (!entry->value) {
        vector_push(&search->tallies, (struct wake_tally){0});
        entry->value = search->tallies.count;
    }
    return &search->tallies.items[entry->value - 1];
}

void waking_tally(struct waker_search *search, const struct graph_wait *wait)
{
    struct waking waking = waking_of(search, wait);
    if (!waking.class->kind || waking.class->kind == EDGE_CHILD || waking.class->kind == EDGE_JOIN)
        return;
    struct waker_candidates candidates;
    waking_gather(search, &waking, &candidates);
    tally_of(search, wait, 0)->waits++;
    vector_for_each (other, &candidates) {
        const struct graph_burst *burst = waking_nearest_burst(search->graph, &waking, *other);
        if (!burst || burst->end_ns + waking.tolerance_ns < wait->end_ns)
            continue;
        double evidence = timing_evidence(search, &waking, *other, burst);
        struct wake_tally *tally = tally_of(search, wait, *other);
        tally->waits++;
        tally->log_evidence += log(MISTIMED + (1 - MISTIMED) * evidence);
    }
}

/* What all the thread's long waits at this stack say of the other thread: much for it, if its
 * timing fits them too well for chance, and against it as far as it was absent from them. */
static double tally_weight(const struct waker_search *search, const struct waking *waking,
                           thread_id other)
{
    const struct graph_wait *wait = waking->wait;
    const struct graph_thread *threads = search->graph->threads;
    const struct wake_tally *tallies = search->tallies.items;
    uint64_t all = map_value(&search->tally_index, tally_key(wait, 0));
    uint64_t own = map_value(&search->tally_index, tally_key(wait, other));
    if (!all)
        return 1;
    struct wake_tally tally = own ? tallies[own - 1] : (struct wake_tally){0};
    double could = tallies[all - 1].waits *
                   fmin(life_ns(&threads[other]) / life_ns(&threads[wait->thread]), 1);
    double evidence = tally.log_evidence + fmax(could - tally.waits, 0) * log(MISTIMED);
    evidence -= log(MOST_COINCIDENCE); /* one of them may be chance */
    if (evidence > 0)
        return exp(fmin(evidence, MOST_LOG_EVIDENCE));
    /* A process that has the other end is no accident, however seldom it writes. */
    process_id process = thread_at(search->graph->store, other)->process;
    if (process != thread_at(search->graph->store, wait->thread)->process &&
        wait_class_has_peer(waking->class, process))
        return 1;
    return pow(fmin((tally.waits + 1) / (could + 1), 1), 2);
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
    double distance = (double)(time_less(wake, end) + 2 * time_less(end, wake));
    bool is_seen = is_named || class->kind == EDGE_CHILD;
    return (struct scored_edge){
        {is_child ? EDGE_CHILD : EDGE_JOIN, is_seen ? EDGE_SEEN : EDGE_INFERRED, other, end},
        .score = MOST_COINCIDENCE *
                 (is_named ? 100 : 1 + 1 / (1 + distance / (double)waking->tolerance_ns))};
}

/* Whether a wait of the thread for a timer, the disk or the network ended in that time. */
static bool wakes_itself(struct waker_search *search, thread_id id, uint64_t from, uint64_t to)
{
    const struct graph_thread *thread = &search->graph->threads[id];
    for (size_t i = graph_wait_after(thread, from);
         i < thread->waits.count && thread->waits.items[i].start_ns < to; i++) {
        const struct graph_wait *wait = &thread->waits.items[i];
        if ((wait->is_brief || wait->end_ns <= to) && !wait_class_of(&search->classes, wait)->kind)
            return true;
    }
    return false;
}

struct scored_edge waking_score_long(struct waker_search *search, const struct waking *waking,
                                     thread_id other)
{
    const struct graph_burst *burst = waking_nearest_burst(search->graph, waking, other);
    if (!burst)
        return (struct scored_edge){0};
    struct scored_edge scored = score_end(search, waking, other);
    if (scored.score)
        return scored;
    const struct graph_wait *wait = waking->wait;
    uint64_t time = LESSER(GREATER(wait->end_ns, burst->start_ns + 1), burst->end_ns);
    scored.edge = (struct graph_edge){waking->class->kind, EDGE_INFERRED, other, time};
    scored.score = wait_class_odds(waking->class, search->graph->store, wait->thread, other);
    if (!scored.score)
        return scored;
    double timing = timing_evidence(search, waking, other, burst);
    double tally = tally_weight(search, waking, other);
    if (graph_run_of(search->graph, other)->is_polled) {
        scored.runs_anyway = timing == 1 && tally <= 1;
        scored.woke_itself =
            scored.score * tally >= FAIR_TALLY &&
            wakes_itself(search, other, time_less(wait->end_ns, waking->tolerance_ns),
                         waking->latest_ns);
    }
    scored.score *= timing * tally;
    if (other == waking->named) {
        scored.score *= NAMED_OWNER;
        scored.edge.evidence = EDGE_SEEN;
    }
    return scored;
}

/* Brief waits are for whichever of the possible wakers was busiest meanwhile. */
struct scored_edge waking_score_brief(struct waker_search *search, const struct waking *waking,
                                      thread_id other)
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
    double tally = tally_weight(search, waking, other);
    return (struct scored_edge){
        {waking->class->kind, is_named ? EDGE_SEEN : EDGE_INFERRED, other, wait->end_ns},
        busy ? odds * (0.05 + share) * tally : 0,
        .runs_anyway = share > 1 - MISTIMED && odds * tally <= 1,
        .woke_itself = odds * tally >= FAIR_TALLY &&
                       wakes_itself(search, other, wait->start_ns, wait->end_ns)};
}

static function_id function_near(const struct graph *graph, thread_id id, uint64_t time_ns)
{
    const struct store *store = graph->store;
    const struct graph_thread *thread = &graph->threads[id];
    if (!thread->samples.count)
        return 0;
    uint64_t own_ns = time_less(time_ns, graph_run_of(graph, id)->offset_ns);
    size_t after = PARTITION_POINT(i, thread->samples.count,
                                   sample_at(store, thread->samples.items[i])->time_ns < own_ns);
    stack_id stack = sample_at(store, thread->samples.items[after - !!after])->stack;
    return location_outer_function(store, stack_at(store, stack)->location);
}

bool edge_has_rival(const struct graph *graph, const struct scored_edge *best,
                    const struct scored_edge *second)
{
    if (best->edge.evidence == EDGE_SEEN || second->score < RIVAL * best->score)
        return false;
    return !second->edge.waker ||
           (best->edge.kind != EDGE_LOCK &&
            function_near(graph, best->edge.waker, best->edge.time_ns) !=
                function_near(graph, second->edge.waker, second->edge.time_ns));
}
