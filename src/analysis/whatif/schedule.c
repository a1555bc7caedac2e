#include "analysis/whatif/schedule.h"

#include "analysis/whatif/inference/inference.h"
#include "base/random.h"

#include <math.h>

enum {
    MOST_SAMPLES = 1 << 19, /* so many place any share within 0.15 points */
    GRAINS_TOGETHER = 4,    /* over which the waiting for a lock is set against its holding */
};

static bool has_long_phases(const struct schedule *schedule, const struct strand *strand,
                            const struct graph_run *run)
{
    uint64_t gap_ns = schedule->stride *
                      (run->period_ns / 2 + (run->is_polled ? run->tolerance_ns : run->period_ns));
    const struct stack_time *samples = schedule->samples.items;
    size_t changes = 0;
    for (uint32_t i = strand->first_sample + 1; i < strand->end_sample; i++)
        changes +=
            schedule->activities[samples[i].stack] != schedule->activities[samples[i - 1].stack] ||
            samples[i].time_ns > samples[i - 1].time_ns + gap_ns;
    return changes * SAMPLES_OF_A_CHANGE < strand->end_sample - strand->first_sample;
}

/* Consecutive samples of a thread, for which one stands that is picked by weight. */
struct sample_group {
    const struct sample *picked;
    uint64_t first_ns, last_ns;
    double weight;
};

static void end_group(struct schedule *schedule, const struct query *query,
                      struct sample_group *group)
{
    const struct sample *picked = group->picked;
    uint64_t time_ns = group->first_ns + (group->last_ns - group->first_ns) / 2;
    if (picked)
        vector_push(&schedule->samples,
                    (struct stack_time){graph_time(schedule->graph, picked->thread, time_ns),
                                        (float)group->weight, picked->stack,
                                        .is_selected = query_kept_weight(query, picked) > 0});
    *group = (struct sample_group){0};
}

static void add_samples(struct schedule *schedule, const struct query *query, thread_id thread)
{
    const struct graph *graph = schedule->graph;
    uint64_t period_ns = run_of(schedule, thread)->period_ns;
    uint64_t span_ns = schedule->stride > 1 ? sample_spacing(schedule, thread) - period_ns / 2 : 0;
    struct sample_group group = {0};
    struct random random = {thread};
    schedule->strands[thread].first_sample = (uint32_t)schedule->samples.count;
    for (size_t i = 0; i < graph->threads[thread].samples.count; i++) {
        const struct sample *sample = cpu_sample(schedule->store, &graph->threads[thread], i);
        /* Time that was counted and not sampled says nothing of what ran at that moment. */
        if (graph->spins[sample->stack] ||
            !(sample->count || stack_at(schedule->store, sample->stack)->caller))
            continue;
        if (sample->time_ns - group.first_ns >= span_ns)
            end_group(schedule, query, &group);
        group.first_ns = group.picked ? group.first_ns : sample->time_ns;
        group.last_ns = sample->time_ns;
        group.weight += (double)sample->weight;
        if (!group.picked || random_fraction(&random) * group.weight < (double)sample->weight)
            group.picked = sample;
    }
    end_group(schedule, query, &group);
    schedule->strands[thread].end_sample = (uint32_t)schedule->samples.count;
    schedule->strands[thread].has_long_phases =
        has_long_phases(schedule, &schedule->strands[thread], run_of(schedule, thread));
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

/* A waiter takes time to wake, so a busy lock can stand free until the thread that let it go comes
 * back for it. That thread's other work then counts as if it held the lock. */
static void account_for_hand_overs(struct schedule *schedule, unsigned lock)
{
    AUTO(map_free) struct map waiting = {0}, held = {0};
    double other_ns = 0, free_ns = 0;
    thread_id user = 0; /* whose last lock was this one; a long wait does not say what it is for */
    vector_for_each (segment, &schedule->segments) {
        if (segment->lock)
            user = segment->lock == lock ? segment->thread : 0;
        if (!user || segment->thread != user)
            continue;
        uint64_t grain =
            (segment->start_ns + segment->end_ns) / 2 / schedule->grain_ns / GRAINS_TOGETHER;
        map_insert(&waiting, grain)->value += (uint64_t)segment->lock_ns;
        map_insert(&held, grain)->value +=
            (uint64_t)(segment->held_running_ns + segment->held_outside_ns);
        other_ns += segment->lock ? segment->running_ns - segment->held_running_ns : 0;
    }
    map_for_each (entry, &waiting)
        free_ns += left_of((double)LESSER(entry->value, GRAINS_TOGETHER * schedule->grain_ns),
                           (double)map_value(&held, entry->key));
    schedule->hand_over[lock] = fmin(free_ns / fmax(other_ns, 1), 1);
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

    schedule->activities = stack_activities(store);
    schedule->stride = 1 + sample_end(store) / MOST_SAMPLES;
    vector_reserve(&schedule->samples, sample_end(store) / schedule->stride);
    for (size_t job = 0; job < graph->jobs.count; job++)
        vector_for_each (thread, &schedule->jobs[job].threads)
            add_samples(schedule, query, *thread);

    cut_segments(schedule);
    for (size_t job = 0; job < graph->jobs.count; job++) {
        count_working(schedule, job);
        account_for_cores(schedule, job);
    }
    select_waits(schedule, query);
    infer_partners(schedule);
    account_for_locks(schedule);
    for (unsigned lock = 1; lock <= MOST_GRAPH_LOCKS; lock++)
        if (graph->lock_room[lock] == 1)
            account_for_hand_overs(schedule, lock);
    infer_holders(schedule);
    infer_precedences(schedule);
    infer_pools(schedule);
    infer_goroutines(schedule);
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
    goroutines_free(&schedule->goroutines);
    map_free(&schedule->brief_waiting);
    free(schedule->strands);
    free(schedule->jobs);
    free(schedule->busiest);
    free(schedule->activities);
}
