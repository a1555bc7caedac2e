/* Cuts each thread's life into segments. */
#include "analysis/whatif/inference/inference.h"

#include <math.h>

enum {
    MOST_SEGMENTS = 30000, /* a longer run is replayed more coarsely */
    FEWEST_GRAINS = 64,
    CHANGES_IN_A_GRAIN = 8,
};

struct moments VECTOR(uint64_t);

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

double brief_share(const struct schedule *schedule, thread_id thread, uint64_t time_ns)
{
    return (double)map_value(&schedule->brief_waiting, grain_key(schedule, thread, time_ns)) /
           (double)schedule->grain_ns;
}

/* Between two threads, waits are replayed either one by one or as sums, since the moments in a
 * thread whose waits are summed are not known. */
static bool is_long(const struct schedule *schedule, const struct graph_wait *wait)
{
    if (wait->is_brief || wait->waited_ns >= schedule->grain_ns / 2)
        return !wait->is_brief;
    thread_id waker = wait->edge.waker;
    return schedule->grain_ns <= run_of(schedule, wait->thread)->slice_ns &&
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
                !map_value(&schedule->graph->lock_of_wait, wait->stack) &&
                (wait->is_brief || schedule->grain_ns > run_of(schedule, id)->slice_ns))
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

/* A join that never blocked is where the thread turns to something else. */
static void add_changes(const struct schedule *schedule, thread_id thread, struct moments *cuts)
{
    const struct strand *strand = &schedule->strands[thread];
    const struct stack_time *samples = schedule->samples.items;
    uint64_t steady = 0, next_ns = 0;
    for (uint32_t first = strand->first_sample, end; first < strand->end_sample; first = end) {
        uint64_t activity = schedule->activities[samples[first].stack];
        for (end = first + 1;
             end < strand->end_sample && schedule->activities[samples[end].stack] == activity;)
            end++;
        bool is_steady = strand->has_long_phases && end - first >= SAMPLES_OF_A_CHANGE;
        if (first > strand->first_sample && samples[first].time_ns >= next_ns &&
            ((is_steady && activity != steady) || leaves_region(schedule, first)) &&
            brief_share(schedule, thread, samples[first].time_ns) < NOTABLE_WAITING) {
            vector_push(cuts, (samples[first - 1].time_ns + samples[first].time_ns) / 2);
            next_ns = samples[first].time_ns + schedule->grain_ns / CHANGES_IN_A_GRAIN;
        }
        steady = is_steady ? activity : steady;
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

/* The running time nearest to this one that agrees with the thread's samples. */
static double fit_to_samples(const struct segmenter *segmenter, uint64_t start_ns, uint64_t end_ns,
                             double running_ns)
{
    const struct schedule *schedule = segmenter->schedule;
    const struct strand *strand = &schedule->strands[segmenter->thread];
    const struct stack_time *samples = schedule->samples.items;
    double sampled_ns = 0, error_ns = (double)sample_spacing(schedule, segmenter->thread) / 2;
    for (size_t i = strand->first_sample +
                    PARTITION_POINT(j, strand->end_sample - strand->first_sample,
                                    samples[strand->first_sample + j].time_ns <= start_ns);
         i < strand->end_sample && samples[i].time_ns <= end_ns; i++)
        sampled_ns += samples[i].length_ns;
    return fmin(fmax(running_ns, sampled_ns - error_ns), sampled_ns + error_ns);
}

/* A burst's wait for a core may all lie on one side of a cut, as when the thread starts others. */
static void add_burst(struct segmenter *segmenter, const struct graph_thread *thread,
                      const struct graph_burst *burst)
{
    double running_left = (double)burst->running_ns, runnable_left = (double)burst->runnable_ns;
    for (uint64_t at = burst->start_ns; at < burst->end_ns;) {
        struct segment *segment = extend(segmenter, at, burst->end_ns);
        double part = (double)(segment->end_ns - at) / (double)(burst->end_ns - burst->start_ns);
        double awake = part * (double)(burst->running_ns + burst->runnable_ns);
        double running = awake * running_left / fmax(running_left + runnable_left, 1);
        if (segment->end_ns < burst->end_ns)
            running = fmax(fmin(fit_to_samples(segmenter, at, segment->end_ns, running),
                                fmin(awake, running_left)),
                           left_of(awake, runnable_left));
        running_left = left_of(running_left, running);
        runnable_left = left_of(runnable_left, awake - running);
        segment->running_ns += (float)running;
        segment->runnable_ns += (float)left_of(awake, running);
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
    if (run_of(schedule, id)->is_polled)
        restore_running(schedule, id);
}

void cut_segments(struct schedule *schedule)
{
    choose_grain(schedule);
    sum_brief_waiting(schedule);
    AUTO_FREE struct moments *cuts = xcalloc(thread_end(schedule->store), sizeof *cuts);
    gather_cuts(schedule, cuts);
    bool is_small = count_segments(schedule) < MOST_SEGMENTS / CHANGES_IN_A_GRAIN;
    vector_push(&schedule->segments, (struct segment){0});
    for (size_t job = 0; job < schedule->graph->jobs.count; job++)
        vector_for_each (thread, &schedule->jobs[job].threads) {
            if (is_small && cuts[*thread].count)
                add_changes(schedule, *thread, &cuts[*thread]);
            add_strand(schedule, *thread, &cuts[*thread]);
        }
    for (thread_id id = 1; id < thread_end(schedule->store); id++)
        vector_free(&cuts[id]);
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
