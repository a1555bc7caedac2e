#include "analysis/causes/threads/pace.h"

#include "base/string_map.h"
#include "query/numbers.h"
#include "query/origin.h"
#include "store/profile/commands.h"

#include <math.h>

/* Work off the path keeps this much of its time, so that its causes can still be told. */
#define TRACE 1e-4

/* Shares of the elapsed time. */
#define WORTH_NAMING 0.1
#define SETS_THE_PACE 0.5
#define OTHER_WORK 0.02

static bool runs(const struct pace *pace, const struct sample *sample)
{
    return measure_at(pace->query->store, sample->measure)->metric == pace->timeline->cpu &&
           pace->schedule.strands[sample->thread].first;
}

/* Most samples lie in the same segment as their thread's last. */
static uint32_t segment_of(const struct pace *pace, const struct sample *sample)
{
    const struct segment *segments = pace->schedule.segments.items;
    uint64_t time_ns = graph_time(&pace->timeline->graph, sample->thread, sample->time_ns);
    uint32_t *last = &pace->last_segments[sample->thread];
    if (!*last || *last == pace->schedule.strands[sample->thread].last ||
        time_ns < segments[*last].start_ns || time_ns >= segments[*last + 1].start_ns)
        *last = segment_at(&pace->schedule, sample->thread, time_ns);
    return *last;
}

/* The path goes through whichever thread of a pool was last, but the work of all made it late. */
static void share_among_pools(struct pace *pace)
{
    const struct schedule *schedule = &pace->schedule;
    AUTO_FREE uint32_t *pool_of = xcalloc(schedule->segments.count, sizeof *pool_of);
    pace->last_segments = xcalloc(thread_end(schedule->store), sizeof *pace->last_segments);
    uint32_t pool = 1;
    vector_for_each (member, &schedule->pool_members) {
        for (uint32_t at = member->first; member->shares & IF_LIKELY && at < member->end; at++)
            pool_of[at] = pool;
        pool += member->is_last;
    }
    AUTO_FREE double *all_ns = xcalloc(pool + 1, sizeof *all_ns);
    AUTO_FREE double *critical_ns = xcalloc(pool + 1, sizeof *critical_ns);
    for (thread_id id = 1; id < schedule->graph->thread_count; id++) {
        const struct graph_thread *thread = &schedule->graph->threads[id];
        for (size_t i = 0; schedule->strands[id].first && i < thread->samples.count; i++) {
            const struct sample *sample = cpu_sample(schedule->store, thread, i);
            if (pace_spins(pace, sample->stack))
                continue;
            pool = pool_of[segment_of(pace, sample)];
            all_ns[pool] += (double)sample->weight;
            critical_ns[pool] += timeline_critical(pace->timeline, sample);
        }
    }
    pace->pool_shares = xcalloc(schedule->segments.count, sizeof *pace->pool_shares);
    for (size_t at = 1; at < schedule->segments.count; at++)
        if (pool_of[at])
            pace->pool_shares[at] = critical_ns[pool_of[at]] / fmax(all_ns[pool_of[at]], 1);
}

void pace_open(struct pace *pace, const struct query *query, const struct timeline *timeline)
{
    *pace = (struct pace){query, timeline, .follows_path = false};
    schedule_build(&pace->schedule, &timeline->graph, query);
    pace->follows_path = pace->schedule.elapsed_ns > 0 && !query_is_narrowed(query);
    for (run_id run = 1; pace->follows_path && run < run_end(query->store); run++)
        pace->follows_path =
            timeline->graph.runs[run].is_in_graph || run_at(query->store, run)->times_distorted;
    if (!pace->follows_path)
        return;
    double runnable_ns = 0;
    table_for_each (thread, thread, query->store)
        runnable_ns += (double)thread->runnable_ns;
    pace->own_crowding = fmax(1 - pace->schedule.runnable_ns / fmax(runnable_ns, 1), 0);
    if (pace->schedule.pool_members.count)
        share_among_pools(pace);
}

void pace_close(struct pace *pace)
{
    schedule_free(&pace->schedule);
    free(pace->pool_shares);
    free(pace->last_segments);
}

double pace_effect(const struct pace *pace, const struct sample *sample)
{
    if (!pace->follows_path)
        return timeline_elapsed(pace->timeline, sample);
    double critical_ns = timeline_critical(pace->timeline, sample);
    if (pace_spins(pace, sample->stack))
        return critical_ns;
    double share =
        pace->pool_shares && runs(pace, sample) ? pace->pool_shares[segment_of(pace, sample)] : 0;
    double effect_ns = share > 0 ? share * (double)sample->weight : critical_ns;
    return GREATER(effect_ns, TRACE * (double)sample->weight);
}

static char *name_process(const struct store *store, process_id id)
{
    if (process_at(store, id)->rank_from_one)
        return xformat("rank %u", process_at(store, id)->rank_from_one - 1);
    const char *label = process_label(store, id);
    table_for_each (other, process, store)
        if (other != process_at(store, id) && other->run == process_at(store, id)->run &&
            !strcmp(process_label(store, (process_id)(other - process_at(store, 0))), label))
            return xformat("%s (pid %u)", label, process_at(store, id)->pid);
    return xstrdup(label);
}

char *pace_name_thread(const struct store *store, thread_id thread, thread_id seen_from)
{
    const struct thread *row = thread_at(store, thread);
    const struct run *run = run_at(store, thread_run(store, thread));
    if (row->process != thread_at(store, seen_from)->process)
        return run->has_rank ? xformat("rank %u", run->rank) : name_process(store, row->process);
    return thread_is_main(store, row) ? xstrdup("the main thread") : xformat("thread %u", row->tid);
}

const char *spinning_call(const struct store *store, stack_id stack)
{
    const char *name = "OpenMP";
    for (; stack; stack = stack_at(store, stack)->caller) {
        function_id function = location_outer_function(store, stack_at(store, stack)->location);
        const char *own = function_name(store, function);
        if (function_origin(store, function) == ORIGIN_MPI)
            name = !is_mpi_name(own) ? "MPI" : own + (*own == 'P' || *own == 'p');
    }
    return name;
}

/* The thread that the most spinning waits for. */
static char *describe_spinning(const struct pace *pace)
{
    const struct graph *graph = &pace->timeline->graph;
    const struct store *store = graph->store;
    AUTO_FREE double *awaited_ns = xcalloc(thread_end(store), sizeof *awaited_ns);
    AUTO_FREE const struct graph_wait **longest = xcalloc(thread_end(store), sizeof(void *));
    thread_id late = 0;
    double all_ns = 0;
    for (thread_id id = 1; id < graph->thread_count; id++)
        vector_for_each (wait, &graph->threads[id].waits) {
            thread_id waker = wait->edge.waker;
            if (!waker || (wait->edge.kind != EDGE_OPENMP && wait->edge.kind != EDGE_MPI) ||
                map_value(&graph->lock_of_wait, wait->stack))
                continue;
            all_ns += (double)wait->waited_ns;
            awaited_ns[waker] += (double)wait->waited_ns;
            if (!longest[waker] || wait->waited_ns > longest[waker]->waited_ns)
                longest[waker] = wait;
            late = awaited_ns[waker] > awaited_ns[late] ? waker : late;
        }
    /* Ranks have a sentence of their own. */
    if (awaited_ns[late] < 2 * WORTH_NAMING * pace->schedule.elapsed_ns ||
        awaited_ns[late] < 0.6 * all_ns || run_at(store, thread_run(store, late))->has_rank)
        return NULL;
    AUTO_FREE char *name = pace_name_thread(store, late, longest[late]->thread);
    return xformat("The others wait for %s, in %s, for %s in all.", name,
                   spinning_call(store, longest[late]->stack), number_time(awaited_ns[late]).text);
}

/* The step of a build, or the stage of a pipeline. Over repeated runs, those of one label add up.
 */
static char *describe_step(const struct pace *pace)
{
    const struct store *store = pace->query->store;
    AUTO_FREE double *critical_ns = xcalloc(process_end(store), sizeof *critical_ns);
    table_for_each (sample, sample, store)
        critical_ns[thread_at(store, sample->thread)->process] +=
            timeline_critical(pace->timeline, sample);
    AUTO(string_map_free) struct string_map by_label = {0};
    process_id step = 0;
    double most_ns = 0, others_ns = 0;
    size_t copies = 0;
    for (process_id id = 1; id < process_end(store); id++) {
        __auto_type sum = string_map_insert(&by_label, TEXT_KEY(process_label(store, id)));
        sum->value += (uint64_t)critical_ns[id];
        if ((double)sum->value > most_ns) {
            most_ns = (double)sum->value;
            step = id;
        }
    }
    const char *label = process_label(store, step);
    for (process_id id = 1; id < process_end(store); id++)
        copies += process_at(store, id)->run == process_at(store, step)->run &&
                  !strcmp(process_label(store, id), label);
    table_for_each (thread, thread, store)
        if (strcmp(process_label(store, thread->process), label) != 0)
            others_ns += (double)thread->running_ns;
    double elapsed_ns = pace->schedule.elapsed_ns, share = fmin(most_ns / elapsed_ns, 1);
    /* Workers that a program forks are no step of it. */
    bool is_whole = !process_at(store, step)->parent ||
                    !strcmp(process_label(store, process_at(store, step)->parent), label);
    if (share < WORTH_NAMING || (copies > 1 && process_at(store, step)->rank_from_one) ||
        (is_whole && others_ns < OTHER_WORK * elapsed_ns) ||
        run_at(store, process_at(store, step)->run)->has_rank ||
        (others_ns < OTHER_WORK * elapsed_ns && process_end(store) - 1 <= 2 * (run_end(store) - 1)))
        return NULL;
    AUTO_FREE char *name =
        copies > 1 ? xformat("%s (%zu processes)", label, copies) : xstrdup(label);
    return xformat(share >= SETS_THE_PACE
                       ? "%s sets the pace: the run waits for it for %.0f%% of the time (%s)."
                       : "No one step sets the pace. The run waits longest for %s: %.0f%% of the "
                         "time (%s).",
                   name, 100 * share, number_time(most_ns).text);
}

char *pace_describe(const struct pace *pace)
{
    if (!pace->follows_path)
        return NULL;
    char *spinning = describe_spinning(pace);
    return spinning || process_end(pace->query->store) <= 2 ? spinning : describe_step(pace);
}
