/* What must happen before what: the graph's edges, and the orderings that never made a thread wait
 * in the recorded run but would after an edit. */
#include "analysis/whatif/inference.h"
#include "base/clock.h"
#include "base/text/lines.h"
#include "store/profile/profile.h"

#include <math.h>

enum {
    LIKELY_QUEUE_DEPTH = 8, /* in wake-ups */

    MOST_WORKERS_TRIED = 256,

    RESPAWN_NS = 3 * MILLISECOND,
};

struct thread_event {
    uint64_t time_ns;
    thread_id thread;
};

struct thread_events VECTOR(struct thread_event);

struct ordering {
    struct schedule *schedule;
    struct segment *segments;
    const struct graph_thread *threads;
    uint8_t *edge_holds;       /* by the segment of a wait: the assumptions that keep its edge */
    bool *is_joined;           /* by thread */
    struct thread_events ends; /* of all threads, in order */
};

static void require(struct ordering *ordering, uint32_t then, uint32_t first, double lag_ns,
                    uint8_t holds)
{
    if (holds && first && ordering->segments[then].thread != ordering->segments[first].thread)
        vector_push(&ordering->schedule->precedences,
                    (struct precedence){then, first, 0, (float)lag_ns, holds});
}

static uint32_t end_of(const struct ordering *ordering, thread_id thread)
{
    return ordering->schedule->strands[thread].last;
}

static int compare_events(const void *left, const void *right)
{
    const struct thread_event *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->thread, b->thread);
}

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

/* A shell waits for particular children, where a build tool takes whichever ends first. */
static bool is_shell(const struct store *store, thread_id thread)
{
    static const char *const shells[] = {"sh", "ash", "bash", "dash", "ksh", "zsh", "fish"};
    const char *name = text_at(store, process_at(store, thread_at(store, thread)->process)->name);
    bool found = text_ends_with(name, ".sh");
    for (size_t i = 0; i < LENGTH(shells); i++)
        found |= !strcmp(name, shells[i]);
    return found;
}

/* Lets the parent go on from `from` to `to` as soon as any `count` of its children have ended. */
static void free_slot(struct ordering *ordering, uint32_t from, uint32_t to, size_t count)
{
    uint32_t then = to;
    for (uint32_t at = from; at < to; at++) {
        const struct graph_wait *wait = ordering->segments[at].wait;
        if (wait && wait->edge.waker && wait->edge.kind != EDGE_LOCK &&
            wait->edge.kind != EDGE_FORK) {
            ordering->edge_holds[at] = IF_TIGHT;
            then = at + 1;
        }
    }
    vector_push(&ordering->schedule->precedences,
                (struct precedence){then, 0, (uint32_t)count, 0, IF_LIKELY | IF_LOOSE});
}

/* A parent that starts a child as soon as one of the most that it ever runs has ended, as `make -j`
 * does, is waiting for a free slot. If it had one to spare, it needs the results of them all. */
static void add_job_slots(struct ordering *ordering, thread_id parent,
                          const struct thread_events *births)
{
    const struct schedule *schedule = ordering->schedule;
    AUTO(vector_free) struct thread_events ends = {0};
    vector_for_each (birth, births)
        if (thread_is_main(schedule->store, thread_at(schedule->store, birth->thread)))
            vector_push(&ends, (struct thread_event){ordering->threads[birth->thread].end_ns,
                                                     birth->thread});
    if (ends.count < 3 || is_shell(schedule->store, parent))
        return;
    vector_sort(&ends, compare_events);
    size_t slots = 0;
    for (unsigned pass = 0; pass < 2; pass++) {
        size_t born = 0, ended = 0, settled = 0;
        bool refills = false;
        uint32_t from = schedule->strands[parent].first;
        vector_for_each (birth, births) {
            if (!thread_is_main(schedule->store, thread_at(schedule->store, birth->thread)))
                continue;
            size_t before = ended;
            while (ended < born &&
                   ends.items[ended].time_ns <= ordering->threads[birth->thread].start_ns)
                ended++;
            uint32_t to = segment_from(schedule, parent, birth->time_ns);
            if (ended > before)
                refills = born - before >= slots &&
                          ends.items[ended - 1].time_ns - ends.items[before].time_ns < RESPAWN_NS;
            if (pass && slots > 1 && refills) {
                free_slot(ordering, from, to, born + 1 - slots);
                for (size_t i = before; i < ended; i++)
                    ordering->is_joined[ends.items[i].thread] = true;
            } else if (pass && slots > 1 && ended > before) {
                for (; settled < ended; settled++)
                    require(ordering, to, end_of(ordering, ends.items[settled].thread), 0, ALWAYS);
            }
            born++;
            slots = GREATER(slots, born - ended);
            from = to;
        }
        for (; pass && settled < ended; settled++)
            require(ordering, end_of(ordering, parent),
                    end_of(ordering, ends.items[settled].thread), 0, ALWAYS);
    }
}

/* Where the parent turns to something that it did not do while the child lived, or `limit`. */
static uint32_t change_of_activity(const struct ordering *ordering, uint32_t from, uint32_t to,
                                   uint32_t limit)
{
    enum {
        MOST_SAMPLES = 20000
    };
    const struct schedule *schedule = ordering->schedule;
    const struct stack_time *samples = schedule->samples.items;
    AUTO(map_free) struct map seen = {0};
    uint32_t middle = ordering->segments[to].end_sample, fresh = 0;
    uint32_t end = LESSER(ordering->segments[limit].end_sample, middle + MOST_SAMPLES);
    for (uint32_t i =
             GREATER(ordering->segments[from].first_sample + MOST_SAMPLES, middle) - MOST_SAMPLES;
         i < end; i++) {
        uint64_t activity = schedule->activities[samples[i].stack];
        if (i < middle)
            map_insert(&seen, activity);
        else if ((fresh = map_find(&seen, activity) ? 0 : fresh + 1) == SAMPLES_OF_A_CHANGE)
            return LESSER(samples[i + 1 - fresh].segment, limit);
    }
    return limit;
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
static void add_unseen_joins(struct ordering *ordering, thread_id parent,
                             const struct thread_events *births)
{
    const struct schedule *schedule = ordering->schedule;
    uint32_t last = end_of(ordering, parent), searched_from = last, join = 0;
    vector_for_each (birth, births) {
        uint64_t end_ns = ordering->threads[birth->thread].end_ns;
        uint32_t child_end = end_of(ordering, birth->thread);
        if (ordering->is_joined[birth->thread] || was_left_behind(ordering, parent, birth->thread))
            continue;
        uint32_t at = segment_at(schedule, parent, end_ns);
        if (at < searched_from || at >= join) {
            size_t later = PARTITION_POINT(i, births->count, births->items[i].time_ns <= end_ns);
            uint32_t limit = later < births->count
                                 ? segment_from(schedule, parent, births->items[later].time_ns)
                                 : last;
            for (join = searched_from = at;
                 join < limit && !segment_awaits_thread(&ordering->segments[join]);)
                join++;
            join = join < limit
                       ? join + 1
                       : change_of_activity(ordering, segment_at(schedule, parent, birth->time_ns),
                                            at, limit);
        }
        require(ordering, LESSER(GREATER(join, at + 1), last), child_end, 0, IF_LIKELY | IF_TIGHT);
        require(ordering, last, child_end, 0, IF_LOOSE);
    }
}

/* A thread that joins one of its siblings may have asked for others too, which were done by then.
 */
static void add_sibling_joins(struct ordering *ordering, const struct thread_events *births)
{
    const struct schedule *schedule = ordering->schedule;
    for (size_t i = 0; births->count <= MOST_WORKERS_TRIED && i < births->count; i++) {
        thread_id thread = births->items[i].thread;
        for (uint32_t at = schedule->strands[thread].first; at < end_of(ordering, thread); at++) {
            const struct graph_wait *wait = ordering->segments[at].wait;
            if (!wait || wait->edge.kind != EDGE_JOIN ||
                ordering->threads[wait->edge.waker].birth.waker !=
                    ordering->threads[thread].birth.waker)
                continue;
            vector_for_each (other, births)
                if (!ordering->is_joined[other->thread] &&
                    ordering->threads[other->thread].end_ns < wait->end_ns)
                    require(ordering, at + 1, end_of(ordering, other->thread), 0, IF_TIGHT);
        }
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
    struct ordering ordering = {
        schedule,   schedule->segments.items, schedule->graph->threads, edge_holds, is_joined,
        .ends = {0}};
    survey(&ordering, births);
    for (thread_id id = 1; id < threads; id++) {
        if (!end_of(&ordering, id))
            continue;
        vector_sort(&births[id], compare_events);
        add_job_slots(&ordering, id, &births[id]);
        add_unseen_joins(&ordering, id, &births[id]);
        add_sibling_joins(&ordering, &births[id]);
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
