/* What must happen before what: the graph's edges, and the orderings that never made a thread wait
 * in the recorded run but would after an edit. */
#include "analysis/whatif/inference/ordering.h"
#include "store/profile/profile.h"

#include <math.h>

enum {
    LIKELY_QUEUE_DEPTH = 8, /* in wake-ups */

    MOST_WORKERS_TRIED = 256,
};

/* No thread leaves such a wait before all have come to it. */
static bool is_barrier(const struct store *store, const struct graph_wait *wait)
{
    if (wait->edge.kind != EDGE_CONDITION)
        return wait->edge.kind == EDGE_OPENMP || wait->edge.kind == EDGE_MPI;
    unsigned depth = 0;
    for (stack_id id = wait->stack; id && depth < 6; id = stack_at(store, id)->caller) {
        site_id site = location_at(store, stack_at(store, id)->location)->site;
        depth += !function_is_kernel(store, site_at(store, site)->function);
        for (; site; site = site_at(store, site)->inlined_at)
            if (strstr(function_name(store, site_at(store, site)->function), "arrier"))
                return true;
    }
    return false;
}

/* Each edge also gets one in the other direction: a thread that keeps waking another cannot run far
 * ahead of it, since the queue between them would be full, or empty. */
static void add_edges(struct ordering *ordering, thread_id thread, uint32_t *earlier)
{
    struct schedule *schedule = ordering->schedule;
    AUTO(map_free) struct map latest = {0}, barriers = {0};
    for (uint32_t at = schedule->strands[thread].first; at < end_of(ordering, thread); at++) {
        const struct graph_wait *wait = ordering->segments[at].wait;
        if (!segment_awaits_thread(&ordering->segments[at]) || !end_of(ordering, wait->edge.waker))
            continue;
        uint32_t waking = segment_from(schedule, wait->edge.waker, wait->edge.time_ns);
        double lag_ns = (double)wait->end_ns - (double)GREATER(wait->edge.time_ns, wait->start_ns);
        thread_id likely = likely_waker(schedule, wait);
        if (likely != wait->edge.waker) {
            require(ordering, at + 1, segment_from(schedule, likely, wait->end_ns), 0,
                    ordering->edge_holds[at] & ~IF_TIGHT);
            require(ordering, at + 1, waking, lag_ns, IF_TIGHT);
            continue;
        }
        /* A spinning thread is late only if another program has its core. */
        uint8_t prompt = wait->spins && wait->edge.kind == EDGE_OPENMP ? IF_LIKELY | IF_LOOSE : 0;
        require(ordering, at + 1, waking, fmin(lag_ns, 0), ordering->edge_holds[at] & prompt);
        require(ordering, at + 1, waking, lag_ns, ordering->edge_holds[at] & ~prompt);
        if (waking == end_of(ordering, wait->edge.waker) || wait->edge.kind == EDGE_LOCK ||
            wait->edge.kind == EDGE_POLLING)
            continue;
        struct map_entry *kind = map_insert(&barriers, map_key_pair(wait->stack, wait->edge.kind));
        kind->value = kind->value ? kind->value : 1u + is_barrier(schedule->store, wait);
        if (kind->value > 1) {
            require(ordering, waking, at, 0,
                    wait->edge.kind == EDGE_MPI ? IF_LIKELY | IF_TIGHT : ALWAYS);
            continue;
        }
        struct map_entry *last = map_insert(&latest, wait->edge.waker);
        uint32_t before = earlier[at] = (uint32_t)last->value;
        last->value = at;
        require(ordering, waking, before, 0, IF_TIGHT);
        for (unsigned depth = 1; before && depth < LIKELY_QUEUE_DEPTH; depth++)
            before = earlier[before];
        require(ordering, waking, before, 0, IF_LIKELY);
    }
}

/* A thread in brief waits keeps pace with its partner, and the partner with it. */
static void add_partners(struct ordering *ordering)
{
    struct schedule *schedule = ordering->schedule;
    for (uint32_t at = 1; at < schedule->segments.count; at++) {
        const struct segment *segment = &ordering->segments[at];
        if (!segment->partner)
            continue;
        thread_id partner = ordering->segments[segment->partner].thread;
        uint32_t after = segment_from(schedule, partner, segment->end_ns);
        bool works = segment->running_ns > segment->brief_ns / 32 &&
                     segment->end_ns - segment->start_ns > schedule->grain_ns / 4;
        if (segment->takes_turns) {
            require(ordering, at + 1, segment_at(schedule, partner, segment->start_ns), 0, ALWAYS);
        } else {
            require(ordering, at + 1, after, 0, ALWAYS);
            if (ordering->segments[after].start_ns > segment->start_ns && works)
                require(ordering, after, at, 0, IF_LIKELY | IF_TIGHT);
        }
    }
}

/* The thread that worked for most of the wait and until about its end, or 0. */
static thread_id worker_during(const struct ordering *ordering, const struct graph_wait *wait)
{
    const struct schedule *schedule = ordering->schedule;
    uint64_t grain_ns = schedule->grain_ns;
    const struct thread_events *ends = &ordering->ends;
    size_t first =
        PARTITION_POINT(i, ends->count, ends->items[i].time_ns + grain_ns < wait->end_ns);
    thread_id busiest = 0;
    uint64_t most_ns = wait->waited_ns / 4;
    for (size_t i = first; i < LESSER(ends->count, first + MOST_WORKERS_TRIED) &&
                           ends->items[i].time_ns < wait->end_ns + 4 * grain_ns;
         i++) {
        uint64_t running_ns = thread_at(schedule->store, ends->items[i].thread)->running_ns;
        if (running_ns > most_ns && ends->items[i].thread != wait->thread) {
            most_ns = running_ns;
            busiest = ends->items[i].thread;
        }
    }
    return busiest;
}

/* Launchers and helper threads sleep through a job on many descriptors, and the graph may not know
 * who woke them. If that was just as a thread which had worked all along was ending, it was that.
 */
static void add_supervision(struct ordering *ordering, thread_id thread)
{
    const struct schedule *schedule = ordering->schedule;
    for (uint32_t at = schedule->strands[thread].first; at < end_of(ordering, thread); at++) {
        const struct graph_wait *wait = ordering->segments[at].wait;
        if (!wait || wait->edge.waker || wait->waited_ns < 8 * schedule->grain_ns)
            continue;
        const struct measure *measure = measure_at(schedule->store, wait->measure);
        thread_id worker = worker_during(ordering, wait);
        if (!worker || measure->timed_out ||
            (measure->wait != WAIT_POLL && wait->edge.evidence != EDGE_DOUBTFUL))
            continue;
        ordering->segments[at].polls = IF_LIKELY | IF_LOOSE;
        require(ordering, at + 1, segment_from(schedule, worker, wait->end_ns), 0,
                IF_LIKELY | IF_LOOSE);
    }
}

/* Ranks all have to finish. Where the recording stopped first, so has each thread that had a
 * notable part of the work. */
static void add_job_end(struct ordering *ordering, size_t job)
{
    const struct schedule *schedule = ordering->schedule;
    const struct graph_job *recorded = &schedule->graph->jobs.items[job];
    vector_for_each (id, &schedule->jobs[job].threads) {
        const struct thread *thread = thread_at(schedule->store, *id);
        if (recorded->has_ended
                ? !ordering->threads[*id].birth.waker && thread_is_main(schedule->store, thread)
                : thread->running_ns > recorded->elapsed_ns / 10)
            require(ordering, end_of(ordering, recorded->last), end_of(ordering, *id), 0, ALWAYS);
    }
}

static void survey(struct ordering *ordering, struct thread_events *births)
{
    const struct schedule *schedule = ordering->schedule;
    for (uint32_t at = 1; at < schedule->segments.count; at++) {
        const struct segment *segment = &ordering->segments[at];
        ordering->edge_holds[at] = ALWAYS;

        if (!segment_awaits_thread(segment) || !end_of(ordering, segment->wait->edge.waker))
            continue;
        struct graph_edge edge = segment->wait->edge;

        if (edge.kind == EDGE_JOIN || edge.kind == EDGE_CHILD)
            ordering->is_joined[edge.waker] = true;
    }
    for (thread_id id = 1; id < schedule->graph->thread_count; id++) {
        const struct graph_thread *thread = &ordering->threads[id];
        if (!end_of(ordering, id))
            continue;
        vector_push(&ordering->ends, (struct thread_event){thread->end_ns, id});
        if (!end_of(ordering, thread->birth.waker))
            continue;
        vector_push(&births[thread->birth.waker], (struct thread_event){thread->birth.time_ns, id});
        require(ordering, schedule->strands[id].first,
                segment_from(schedule, thread->birth.waker, thread->birth.time_ns),
                (double)thread->start_ns - (double)thread->birth.time_ns, ALWAYS);
    }
    vector_sort(&ordering->ends, compare_events);
}

static int compare_precedences(const void *left, const void *right)
{
    const struct precedence *a = left, *b = right;
    return a->then != b->then ? COMPARE(a->then, b->then) : COMPARE(a->first, b->first);
}

void infer_precedences(struct schedule *schedule)
{
    size_t segments = schedule->segments.count, threads = thread_end(schedule->store);
    AUTO_FREE uint8_t *edge_holds = xcalloc(segments, 1);
    AUTO_FREE bool *is_joined = xcalloc(threads, 1);
    AUTO_FREE uint32_t *earlier = xcalloc(segments, sizeof *earlier);
    AUTO_FREE struct thread_events *births = xcalloc(threads, sizeof *births);
    struct ordering ordering = {schedule,
                                schedule->segments.items,
                                schedule->graph->threads,
                                edge_holds,
                                is_joined,
                                .samples_to_search = 16 * schedule->samples.count};
    survey(&ordering, births);
    for (thread_id id = 1; id < threads; id++) {
        if (!end_of(&ordering, id))
            continue;
        vector_sort(&births[id], compare_events);
        add_job_slots(&ordering, id, &births[id]);
        add_unseen_joins(&ordering, id, &births[id]);
        add_edges(&ordering, id, earlier);
        add_supervision(&ordering, id);
        vector_free(&births[id]);
    }
    add_partners(&ordering);
    for (size_t job = 0; job < schedule->graph->jobs.count; job++)
        add_job_end(&ordering, job);
    vector_free(&ordering.ends);

    vector_sort(&schedule->precedences, compare_precedences);
    uint32_t next = 0;
    for (uint32_t at = 0; at < segments; at++) {
        while (next < schedule->precedences.count && schedule->precedences.items[next].then < at)
            next++;
        ordering.segments[at].first_precedence = next;
    }
}
