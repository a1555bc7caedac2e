#include "analysis/whatif/schedule.h"

#include "analysis/whatif/inference.h"

#include <math.h>

enum {
    MOST_SEGMENTS = 30000, /* a longer run is replayed more coarsely */
    FEWEST_GRAINS = 64,
    SMOOTHING_SAMPLES = 24,
};

/* Of a grain. Less waiting than this tells nothing of who sets the pace. */
#define NOTABLE_WAITING 0.08

struct moments VECTOR(uint64_t);

/* Cuts one thread's life into segments. */
struct segmenter {
    struct schedule *schedule;
    thread_id thread;
    const uint64_t *cut, *cuts_end; /* the moments at which it woke or started other threads */
    bool is_open;                   /* the last segment can take more */
    double partner_lead_ns;
};

static uint64_t grain_key(const struct schedule *schedule, thread_id thread, uint64_t time_ns)
{
    return hash_mix(hash_mix(0, thread), time_ns / schedule->grain_ns);
}

static double brief_share(const struct schedule *schedule, thread_id thread, uint64_t time_ns)
{
    return (double)map_value(&schedule->brief_waiting, grain_key(schedule, thread, time_ns)) /
           (double)schedule->grain_ns;
}

static uint64_t slice_of(const struct schedule *schedule, thread_id thread)
{
    return schedule->graph->runs[thread_run(schedule->store, thread)].slice_ns;
}

/* Between two threads, waits are replayed either one by one or as sums, since the moments in a
 * thread whose waits are summed are not known. */
static bool is_long(const struct schedule *schedule, const struct graph_wait *wait)
{
    if (wait->is_brief || wait->waited_ns >= schedule->grain_ns / 2)
        return !wait->is_brief;
    thread_id waker = wait->edge.waker;
    return schedule->grain_ns <= slice_of(schedule, wait->thread) &&
           (!waker || wait->edge.kind == EDGE_JOIN || wait->edge.kind == EDGE_CHILD ||
            brief_share(schedule, waker, wait->start_ns) +
                    brief_share(schedule, wait->thread, wait->start_ns) <
                (wait->spins ? 1.5 : 3) * NOTABLE_WAITING);
}

static void sum_brief_waiting(struct schedule *schedule)
{
    for (thread_id id = 1; id < schedule->graph->thread_count; id++)
        vector_for_each (wait, &schedule->graph->threads[id].waits)
            if (wait->edge.waker && !is_long(schedule, wait) &&
                (wait->is_brief || schedule->grain_ns > slice_of(schedule, id)))
                map_insert(&schedule->brief_waiting, grain_key(schedule, id, wait->start_ns))
                    ->value += wait->waited_ns;
}

static size_t count_segments(const struct schedule *schedule)
{
    size_t count = 0;
    for (thread_id id = 1; id < schedule->graph->thread_count; id++) {
        uint64_t grain_end = 0;
        vector_for_each (burst, &schedule->graph->threads[id].bursts)
            if (burst->start_ns >= grain_end) {
                grain_end = (burst->start_ns / schedule->grain_ns + 1) * schedule->grain_ns;
                count++;
            }
        vector_for_each (wait, &schedule->graph->threads[id].waits)
            count += is_long(schedule, wait) ? 2 : 0;
    }
    return count;
}

static void choose_grain(struct schedule *schedule)
{
    uint64_t longest_ns = 0;
    vector_for_each (job, &schedule->graph->jobs)
        longest_ns = GREATER(longest_ns, job->end_ns - job->start_ns);
    schedule->grain_ns = 1;
    for (run_id run = 1; run < run_end(schedule->store); run++)
        schedule->grain_ns = GREATER(schedule->grain_ns, schedule->graph->runs[run].slice_ns);
    while (4 * schedule->grain_ns < longest_ns / FEWEST_GRAINS &&
           count_segments(schedule) > MOST_SEGMENTS)
        schedule->grain_ns *= 4;
}

static int compare_moments(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void gather_cuts(const struct schedule *schedule, struct moments *cuts)
{
    for (thread_id id = 1; id < schedule->graph->thread_count; id++) {
        const struct graph_thread *thread = &schedule->graph->threads[id];
        if (thread->birth.waker)
            vector_push(&cuts[thread->birth.waker], thread->birth.time_ns);
        vector_for_each (wait, &thread->waits)
            if (wait->edge.waker && is_long(schedule, wait)) {
                vector_push(&cuts[wait->edge.waker], wait->edge.time_ns);
                if (wait->waited_ns >= schedule->grain_ns / 2)
                    vector_push(&cuts[wait->edge.waker], wait->start_ns);
            }
    }
}

static struct segment *begin_segment(struct segmenter *segmenter, uint64_t start_ns)
{
    vector_push(
        &segmenter->schedule->segments,
        (struct segment){.start_ns = start_ns, .end_ns = start_ns, .thread = segmenter->thread});
    segmenter->is_open = false;
    segmenter->partner_lead_ns = 0;
    return vector_last(&segmenter->schedule->segments);
}

static bool may_be_for_thread(enum wait_kind kind)
{
    return kind == WAIT_UNKNOWN || kind == WAIT_LOCK || kind == WAIT_CONDITION ||
           kind == WAIT_CHILD || kind == WAIT_NONE;
}

static void add_wait(struct segmenter *segmenter, const struct graph_wait *wait, double length_ns)
{
    struct schedule *schedule = segmenter->schedule;
    struct segment *segment = vector_last(&schedule->segments);
    bool is_for_lock = map_value(&schedule->graph->lock_of_wait, wait->stack);
    if (wait->edge.waker && !is_for_lock) {
        if (segment->wait)
            return;
        segment->brief_ns += (float)length_ns;
        segment->spins |= wait->spins;
        /* A little waiting that no sample caught is mostly the recorder's own stops. */
        if (wait->edge.kind == EDGE_OTHER && wait->is_brief &&
            wait->waited_ns < (wait->end_ns - wait->start_ns) / 2 &&
            thread_at(schedule->store, wait->edge.waker)->process !=
                thread_at(schedule->store, wait->thread)->process)
            return;
        /* A running vote. Until the segments are linked, `partner` is a thread. */
        segmenter->partner_lead_ns += segment->partner == wait->edge.waker ? length_ns : -length_ns;
        if (segmenter->partner_lead_ns < 0) {
            segment->partner = wait->edge.waker;
            segmenter->partner_lead_ns *= -1;
        }
        return;
    }
    *(is_for_lock ? &segment->lock_ns : &segment->outside_ns) += (float)length_ns;
    if (!is_for_lock && may_be_for_thread(measure_at(schedule->store, wait->measure)->wait))
        segment->unknown_ns += (float)length_ns;
    vector_push(&schedule->waits, (struct stack_time){wait->start_ns, (float)length_ns, wait->stack,
                                                      (uint32_t)schedule->segments.count - 1,
                                                      .is_for_lock = is_for_lock});
}

/* The segment that takes the time from `start_ns` to `end_ns`, or to the next cut before that. */
static struct segment *extend(struct segmenter *segmenter, uint64_t start_ns, uint64_t end_ns)
{
    struct segment *segment = vector_last(&segmenter->schedule->segments);
    uint64_t grain_ns = segmenter->schedule->grain_ns;
    for (; segmenter->cut != segmenter->cuts_end && *segmenter->cut <= start_ns; segmenter->cut++)
        segmenter->is_open = false;
    if (!segmenter->is_open || segment->start_ns / grain_ns != start_ns / grain_ns)
        segment = begin_segment(segmenter, start_ns);
    segmenter->is_open = true;
    segment->end_ns =
        segmenter->cut != segmenter->cuts_end ? LESSER(*segmenter->cut, end_ns) : end_ns;
    return segment;
}

static void add_burst(struct segmenter *segmenter, const struct graph_thread *thread,
                      const struct graph_burst *burst)
{
    for (uint64_t at = burst->start_ns; at < burst->end_ns;) {
        struct segment *segment = extend(segmenter, at, burst->end_ns);
        double part = (double)(segment->end_ns - at) / (double)(burst->end_ns - burst->start_ns);
        segment->running_ns += (float)(part * (double)burst->running_ns);
        segment->runnable_ns += (float)(part * (double)burst->runnable_ns);
        for (uint32_t i = 0; i < burst->wait_count; i++) {
            const struct graph_wait *wait = &thread->waits.items[burst->first_wait + i];
            add_wait(segmenter, wait, part * (double)wait->waited_ns);
        }
        at = segment->end_ns;
    }
}

static void add_whole_wait(struct segmenter *segmenter, const struct graph_wait *wait)
{
    const struct schedule *schedule = segmenter->schedule;
    if (is_long(schedule, wait))
        begin_segment(segmenter, wait->start_ns)->wait = wait;
    else
        extend(segmenter, wait->start_ns, wait->end_ns);
    vector_last(&schedule->segments)->end_ns = wait->end_ns;
    add_wait(segmenter, wait, (double)wait->waited_ns);
}

/* Polling takes the work just before and after a wait for a part of it. The kernel's total of the
 * thread's running says how much that is. */
static void restore_running(struct schedule *schedule, thread_id id)
{
    const struct strand *strand = &schedule->strands[id];
    struct segment *segments = schedule->segments.items;
    double running_ns = 0, outside_ns = 0;
    for (uint32_t at = strand->first; at < strand->last; at++) {
        if (segments[at].spins || (segments[at].wait && segments[at].wait->spins))
            return;
        running_ns += segments[at].running_ns;
        outside_ns += segments[at].outside_ns;
    }
    double lost_ns = (double)thread_at(schedule->store, id)->running_ns - running_ns;
    lost_ns = fmin(lost_ns, fmin(running_ns, outside_ns) / 2);
    if (lost_ns <= 0)
        return;
    for (uint32_t at = strand->first; at < strand->last; at++) {
        segments[at].running_ns *= (float)(1 + lost_ns / running_ns);
        segments[at].outside_ns *= (float)(1 - lost_ns / outside_ns);
    }
    for (uint32_t i = strand->first_wait; i < strand->end_wait; i++)
        if (!schedule->waits.items[i].is_for_lock)
            schedule->waits.items[i].length_ns *= (float)(1 - lost_ns / outside_ns);
}

static void add_strand(struct schedule *schedule, thread_id id, struct moments *cuts)
{
    const struct graph_thread *thread = &schedule->graph->threads[id];
    struct strand *strand = &schedule->strands[id];
    vector_sort(cuts, compare_moments);
    struct segmenter segmenter = {schedule, id, cuts->items,
                                  .cuts_end = cuts->count ? cuts->items + cuts->count : NULL};
    strand->first = (uint32_t)schedule->segments.count;
    strand->first_wait = (uint32_t)schedule->waits.count;
    size_t next = 0;
    vector_for_each (wait, &thread->waits) {
        if (wait->is_brief)
            continue;
        while (next < thread->bursts.count && thread->bursts.items[next].start_ns < wait->end_ns)
            add_burst(&segmenter, thread, &thread->bursts.items[next++]);
        add_whole_wait(&segmenter, wait);
    }
    while (next < thread->bursts.count)
        add_burst(&segmenter, thread, &thread->bursts.items[next++]);
    begin_segment(&segmenter, thread->end_ns);
    strand->last = (uint32_t)schedule->segments.count - 1;
    strand->end_wait = (uint32_t)schedule->waits.count;
    if (schedule->graph->runs[thread_run(schedule->store, id)].is_polled)
        restore_running(schedule, id);
}

static void add_samples(struct schedule *schedule, const struct query *query, thread_id thread)
{
    const struct graph *graph = schedule->graph;
    schedule->strands[thread].first_sample = (uint32_t)schedule->samples.count;
    vector_for_each (id, &graph->threads[thread].samples) {
        const struct sample *sample = sample_at(schedule->store, *id);
        if (!graph->spins || !graph->spins[sample->stack])
            vector_push(&schedule->samples,
                        (struct stack_time){graph_time(graph, thread, sample->time_ns),
                                            (float)sample->weight, sample->stack,
                                            .is_selected = query_kept_weight(query, sample) > 0});
    }
    schedule->strands[thread].end_sample = (uint32_t)schedule->samples.count;
}

static void select_waits(struct schedule *schedule, const struct query *query)
{
    vector_for_each (wait, &schedule->waits) {
        thread_id thread = schedule->segments.items[wait->segment].thread;
        uint64_t time_ns = wait->time_ns - graph_time(schedule->graph, thread, 0);
        wait->is_selected =
            query_keeps_stack(query, wait->stack) && query_keeps_time(query, thread, time_ns);
    }
}

uint32_t segment_at(const struct schedule *schedule, thread_id thread, uint64_t time_ns)
{
    const struct strand *strand = &schedule->strands[thread];
    const struct segment *later = &schedule->segments.items[strand->first + 1];
    return strand->first +
           (uint32_t)PARTITION_POINT(i, strand->last - strand->first, later[i].start_ns <= time_ns);
}

uint32_t segment_from(const struct schedule *schedule, thread_id thread, uint64_t time_ns)
{
    uint32_t index = segment_at(schedule, thread, time_ns);
    const struct segment *segment = &schedule->segments.items[index];
    return index + (index < schedule->strands[thread].last &&
                    time_ns > segment->start_ns + (segment->end_ns - segment->start_ns) / 2);
}

thread_id likely_waker(const struct schedule *schedule, const struct graph_wait *wait)
{
    const struct thread *waker = thread_at(schedule->store, wait->edge.waker);
    thread_id busiest = schedule->busiest[waker->process];
    if (wait->edge.evidence != EDGE_DOUBTFUL || !busiest || busiest == wait->thread ||
        waker->running_ns > thread_at(schedule->store, busiest)->running_ns / 16)
        return wait->edge.waker;
    return schedule->segments.items[segment_at(schedule, busiest, wait->end_ns)].running_ns > 0
               ? busiest
               : wait->edge.waker;
}

/* Marks the segments that alternate with another thread's faster than samples are taken. */
static void link_partners(struct schedule *schedule, bool *is_interleaved)
{
    struct segment *segments = schedule->segments.items;
    vector_for_each (segment, &schedule->segments) {
        if (!schedule->strands[segment->partner].first ||
            fmax(brief_share(schedule, segment->thread, segment->start_ns),
                 segment->brief_ns / (double)schedule->grain_ns) < NOTABLE_WAITING)
            segment->partner = 0;
        if (segment->partner)
            segment->partner =
                segment_at(schedule, segment->partner, (segment->start_ns + segment->end_ns) / 2);
        /* A thread that was asleep throughout was not what it waited for. */
        if (segments[segment->partner].wait && !segment_awaits_thread(&segments[segment->partner]))
            segment->partner = 0;
        bool is_dense =
            segment->partner && segment->running_ns >= NOTABLE_WAITING * segment->brief_ns;
        is_interleaved[segment->partner] |= is_dense;
        is_interleaved[segment - segments] |= is_dense || (segment->lock_ns > 0 && !segment->wait);
    }
    vector_for_each (segment, &schedule->segments) {
        uint32_t other = segment->partner;
        for (unsigned hops = 0; other && hops < 8 && !segment->takes_turns; hops++) {
            other = segments[other].partner;
            segment->takes_turns = other && segments[other].thread == segment->thread;
        }
    }
}

/* The few samples of one segment would make a steady mix of functions look as if it came in fits,
 * and fits stall a partner. So an interleaved segment goes by the samples around it too. */
static void assign_samples(struct schedule *schedule, const struct strand *strand,
                           const bool *is_interleaved)
{
    struct stack_time *samples = schedule->samples.items;
    uint32_t next = strand->first_sample;
    for (uint32_t index = strand->first; index <= strand->last; index++) {
        struct segment *segment = &schedule->segments.items[index];
        uint32_t first = next;
        while (next < strand->end_sample &&
               (samples[next].time_ns <= segment->end_ns || index == strand->last))
            samples[next++].segment = index;
        uint32_t margin = is_interleaved[index] ? SMOOTHING_SAMPLES / 2 : first == next;
        segment->first_sample = first - LESSER(margin, first - strand->first_sample);
        segment->end_sample = LESSER(next + margin, strand->end_sample);
    }
}

/* Whether the thread keeps to one activity for several samples at a time. */
static bool has_long_phases(const struct schedule *schedule, const struct strand *strand,
                            uint64_t period_ns)
{
    const struct stack_time *samples = schedule->samples.items;
    size_t changes = 0;
    for (uint32_t i = strand->first_sample + 1; i < strand->end_sample; i++)
        changes +=
            schedule->activities[samples[i].stack] != schedule->activities[samples[i - 1].stack] ||
            samples[i].time_ns > samples[i - 1].time_ns + 3 * period_ns / 2;
    return changes * SAMPLES_OF_A_CHANGE < strand->end_sample - strand->first_sample;
}

/* Where two threads take slow turns, their samples show which work one does while the other is the
 * late one: that runs beside the other's, and ends in a wait. Single samples mislead, so those of
 * each activity take a vote. */
static void find_slack(struct schedule *schedule, thread_id thread)
{
    const struct graph_run *run = &schedule->graph->runs[thread_run(schedule->store, thread)];
    const struct strand *strand = &schedule->strands[thread];
    struct stack_time *samples = schedule->samples.items;
    AUTO(map_free) struct map leads = {0};
    /* Polling samples all threads at the same moments. */
    if (!run->is_polled && !has_long_phases(schedule, strand, run->period_ns))
        return;
    bool has_slack = false;
    for (uint32_t i = strand->end_sample; i-- > strand->first_sample;) {
        struct segment *segment = &schedule->segments.items[samples[i].segment];
        if (!segment->partner)
            continue;
        const struct strand *other =
            &schedule->strands[schedule->segments.items[segment->partner].thread];
        uint64_t time_ns = samples[i].time_ns, round_ns = run->period_ns / 2;
        size_t at = other->first_sample +
                    PARTITION_POINT(j, other->end_sample - other->first_sample,
                                    samples[other->first_sample + j].time_ns + round_ns < time_ns);
        has_slack |= i + 1 < strand->end_sample && samples[i + 1].time_ns > time_ns + 3 * round_ns;
        has_slack &= at < other->end_sample && samples[at].time_ns <= time_ns + round_ns;
        map_insert(&leads, schedule->activities[samples[i].stack])->value +=
            has_slack ? 1 : UINT64_MAX;
        segment->shows_slack = true;
    }
    for (uint32_t i = strand->first_sample; leads.count && i < strand->end_sample; i++)
        samples[i].has_slack =
            (int64_t)map_value(&leads, schedule->activities[samples[i].stack]) > 0;
}

/* A thread that waited for a core while the program's own threads had them all will do so in the
 * replay, if it still must. The rest of such waiting was for other programs, and stays. */
static void account_for_cores(struct schedule *schedule, size_t job)
{
    const struct graph_job *recorded = &schedule->graph->jobs.items[job];
    uint64_t grain_ns = schedule->grain_ns, first = recorded->start_ns / grain_ns;
    AUTO(map_free) struct map running = {0}, runnable = {0};
    for (unsigned pass = 0; pass < 2; pass++)
        vector_for_each (thread, &schedule->jobs[job].threads) {
            const struct strand *strand = &schedule->strands[*thread];
            for (uint32_t index = strand->first; index < strand->last; index++) {
                struct segment *segment = &schedule->segments.items[index];
                uint64_t grain = segment->start_ns / grain_ns - first;
                if (segment->wait)
                    continue;
                if (!pass) {
                    map_insert(&running, grain)->value += (uint64_t)segment->running_ns;
                    map_insert(&runnable, grain)->value += (uint64_t)segment->runnable_ns;
                    continue;
                }
                double ran = (double)map_value(&running, grain);
                double spare = fmax(schedule->jobs[job].cores * (double)grain_ns - ran, 0);
                segment->runnable_ns *=
                    (float)fmin(spare / fmax((double)map_value(&runnable, grain), 1), 1);

                schedule->running_ns += segment->running_ns;
                schedule->runnable_ns += segment->runnable_ns;
            }
        }
}

/* The mean number of threads with work to do, from the integral of that number over time. */
static void count_working(struct schedule *schedule, size_t job)
{
    enum {
        MOMENTS = 1 << 14
    };
    const struct graph_job *recorded = &schedule->graph->jobs.items[job];
    double step_ns = fmax((double)(recorded->end_ns - recorded->start_ns) / MOMENTS,
                          (double)schedule->grain_ns / 32);
    size_t count = (size_t)((double)(recorded->end_ns - recorded->start_ns) / step_ns) + 2;
    AUTO_FREE double *sums = xcalloc(count + 1, sizeof *sums);
    for (unsigned pass = 0; pass < 2; pass++) {
        vector_for_each (thread, &schedule->jobs[job].threads) {
            const struct strand *strand = &schedule->strands[*thread];
            for (uint32_t at = strand->first; at < strand->last; at++) {
                struct segment *segment = &schedule->segments.items[at];
                size_t first = LESSER(
                    (size_t)fmax(((double)segment->start_ns - (double)recorded->start_ns) / step_ns,
                                 0),
                    count - 1);
                double length_ns = fmax((double)(segment->end_ns - segment->start_ns), 1);
                size_t end = LESSER(first + GREATER((size_t)lround(length_ns / step_ns), 1), count);
                if (pass) {
                    segment->working = (float)((sums[end] - sums[first]) / (double)(end - first));
                } else if (!segment->wait) {
                    for (size_t i = first; i < end; i++)
                        sums[i + 1] += (segment->running_ns + segment->runnable_ns) /
                                       (step_ns * (double)(end - first));
                }
            }
        }
        for (size_t i = 0; !pass && i < count; i++)
            sums[i + 1] += sums[i];
    }
}

static void account_for_locks(struct schedule *schedule)
{
    if (!schedule->graph->lock_of_wait.count)
        return;
    vector_for_each (segment, &schedule->segments) {
        double all = 0, by_lock[MOST_GRAPH_LOCKS + 1] = {0};
        for (uint32_t i = segment->first_sample; i < segment->end_sample; i++) {
            const struct stack_time *sample = &schedule->samples.items[i];
            uint8_t lock = schedule->graph->lock_held[sample->stack];
            all += sample->length_ns;
            by_lock[lock] += lock ? sample->length_ns : 0;
            if (by_lock[lock] > by_lock[segment->lock] && segment->running_ns > 0)
                segment->lock = lock;
        }
        segment->held_running_ns =
            segment->running_ns * (float)(by_lock[segment->lock] / fmax(all, 1));
    }
    vector_for_each (wait, &schedule->waits) {
        struct segment *segment = &schedule->segments.items[wait->segment];
        uint8_t lock = wait->is_for_lock ? 0 : schedule->graph->lock_held[wait->stack];
        segment->lock = segment->lock ? segment->lock : lock;
        segment->held_outside_ns += lock && lock == segment->lock ? wait->length_ns : 0;
    }
}

/* Ranks each have their own cores, unless they share them; then runnable time makes up for it. */
static void gather_jobs(struct schedule *schedule, const struct query *query)
{
    const struct graph *graph = schedule->graph;
    AUTO_FREE bool *is_counted = xcalloc(run_end(schedule->store), sizeof *is_counted);
    AUTO_FREE bool *is_kept = xcalloc(graph->jobs.count + 1, sizeof *is_kept);
    for (unsigned pass = 0; pass < 2; pass++)
        for (thread_id id = 1; id < graph->thread_count; id++) {
            run_id run = thread_run(schedule->store, id);
            uint32_t job = graph->threads[id].job, cores = run_at(schedule->store, run)->cores;
            if (!graph->runs[run].is_in_graph)
                continue;
            is_kept[job] |= query_keeps_run(query, run);
            if (!pass || !is_kept[job])
                continue;
            vector_push(&schedule->jobs[job].threads, id);
            thread_id *busiest = &schedule->busiest[thread_at(schedule->store, id)->process];
            if (thread_at(schedule->store, id)->running_ns >
                thread_at(schedule->store, *busiest)->running_ns)
                *busiest = id;
            schedule->jobs[job].cores += is_counted[run] ? 0 : cores ? cores : graph->thread_count;
            is_counted[run] = true;
        }
    for (size_t job = 0; job < graph->jobs.count; job++)
        schedule->elapsed_ns += is_kept[job] ? (double)graph->jobs.items[job].elapsed_ns : 0;
}

void schedule_build(struct schedule *schedule, const struct graph *graph, const struct query *query)
{
    const struct store *store = graph->store;
    *schedule = (struct schedule){
        .graph = graph,
        .store = store,
        .strands = xcalloc(thread_end(store), sizeof *schedule->strands),
        .jobs = xcalloc(graph->jobs.count + 1, sizeof *schedule->jobs),
        .busiest = xcalloc(process_end(store), sizeof *schedule->busiest),
    };
    if (!graph->jobs.count)
        return;
    gather_jobs(schedule, query);
    choose_grain(schedule);
    sum_brief_waiting(schedule);
    schedule->activities = stack_activities(store);
    vector_reserve(&schedule->samples, sample_end(store));
    for (size_t job = 0; job < graph->jobs.count; job++)
        vector_for_each (thread, &schedule->jobs[job].threads)
            add_samples(schedule, query, *thread);

    AUTO_FREE struct moments *cuts = xcalloc(thread_end(store), sizeof *cuts);
    gather_cuts(schedule, cuts);
    vector_push(&schedule->segments, (struct segment){0});
    for (size_t job = 0; job < graph->jobs.count; job++) {
        vector_for_each (thread, &schedule->jobs[job].threads)
            add_strand(schedule, *thread, &cuts[*thread]);
        count_working(schedule, job);
        account_for_cores(schedule, job);
    }
    select_waits(schedule, query);
    AUTO_FREE bool *is_interleaved = xcalloc(schedule->segments.count, sizeof *is_interleaved);
    link_partners(schedule, is_interleaved);
    for (thread_id id = 1; id < thread_end(store); id++) {
        vector_free(&cuts[id]);
        if (schedule->strands[id].first)
            assign_samples(schedule, &schedule->strands[id], is_interleaved);
        find_slack(schedule, id);
    }
    account_for_locks(schedule);
    infer_precedences(schedule);
    infer_pools(schedule);
}

void schedule_free(struct schedule *schedule)
{
    for (size_t job = 0; schedule->jobs && job < schedule->graph->jobs.count; job++)
        vector_free(&schedule->jobs[job].threads);
    vector_free(&schedule->segments);
    vector_free(&schedule->precedences);
    vector_free(&schedule->samples);
    vector_free(&schedule->waits);
    vector_free(&schedule->pool_members);
    map_free(&schedule->brief_waiting);
    free(schedule->strands);
    free(schedule->jobs);
    free(schedule->busiest);
    free(schedule->activities);
}
