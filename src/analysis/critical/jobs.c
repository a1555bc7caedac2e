/* Puts the runs on the graph's clock. Ranks that ran at the same time make one job. */
#include "analysis/critical/building.h"

#include "base/clock.h"
#include "base/map.h"
#include "store/tables/page/part.h"
#include "store/tables/waits/span.h"

/* Over a year. It keeps sums of times from overflowing. */
#define LONGEST_RUN (1ull << 55)
#define LONGEST_CLOCK (1ull << 62)
/* Switch records give the end of a wait only together with the wait for a core that follows. */
#define SWITCH_TOLERANCE (500 * MICROSECOND)

struct dated_run {
    uint64_t started_ns;
    run_id id;
};

static int compare_dates(const void *left, const void *right)
{
    const struct dated_run *a = left, *b = right;
    return a->started_ns != b->started_ns ? COMPARE(a->started_ns, b->started_ns)
                                          : COMPARE(a->id, b->id);
}

static void measure_runs(struct graph *graph)
{
    const struct store *store = graph->store;
    table_for_each (span, span, store) {
        struct graph_run *run = &graph->runs[thread_run(store, span->thread)];
        uint64_t end = LESSER(span->start_ns, LONGEST_RUN) + LESSER(span->length_ns, LONGEST_RUN);
        run->length_ns = GREATER(run->length_ns, end);
    }
    for (run_id id = 1; id < run_end(store); id++) {
        const struct run *row = run_at(store, id);
        struct graph_run *run = &graph->runs[id];
        bool has_spans = run->length_ns;
        run->length_ns = row->wall_ns ? row->wall_ns : run->length_ns;
        run->is_in_graph = has_spans && row->has_times && row->has_waits && !row->times_distorted &&
                           run->length_ns < LONGEST_RUN && !store_is_part(store);
        run->is_polled = !strcmp(text_at(store, row->source), "ptrace");
        run->period_ns = row->frequency ? SECOND / row->frequency : MILLISECOND;
        run->tolerance_ns = run->is_polled ? 2 * run->period_ns : SWITCH_TOLERANCE;
    }
}

static void group_runs(struct graph *graph)
{
    const struct store *store = graph->store;
    AUTO(vector_free) struct VECTOR(struct dated_run) order = {0};
    for (run_id id = 1; id < run_end(store); id++)
        if (graph->runs[id].is_in_graph)
            vector_push(&order, (struct dated_run){run_at(store, id)->started_unix_ns, id});
    vector_sort(&order, compare_dates);

    AUTO(map_free) struct map ranks = {0};
    uint64_t job_started = 0;
    vector_for_each (dated, &order) {
        const struct run *row = run_at(store, dated->id);
        struct graph_run *run = &graph->runs[dated->id];
        struct graph_job *job = graph->jobs.count ? vector_last(&graph->jobs) : NULL;
        uint64_t clock = job ? job->end_ns : 0;
        if (clock > LONGEST_CLOCK) {
            run->is_in_graph = false;
            continue;
        }
        if (!job || !row->has_rank || !ranks.count || map_find(&ranks, row->rank) ||
            dated->started_ns - job_started >= job->end_ns - job->start_ns) {
            map_free(&ranks);
            job_started = dated->started_ns;
            vector_push(&graph->jobs, (struct graph_job){clock, clock, .has_ended = true});
            job = vector_last(&graph->jobs);
        }
        if (row->has_rank)
            map_insert(&ranks, row->rank);
        run->job = (uint32_t)graph->jobs.count - 1;
        run->offset_ns = job->start_ns + (dated->started_ns - job_started);
        job->end_ns = GREATER(job->end_ns, run->offset_ns + run->length_ns);
        job->elapsed_ns = job->end_ns - job->start_ns - LESSER(row->paused_ns, run->length_ns);
        job->has_ended &= row->has_exit_status;
    }
}

void graph_place_runs(struct graph *graph)
{
    measure_runs(graph);
    group_runs(graph);
    for (thread_id id = 1; id < graph->thread_count; id++) {
        const struct thread *row = thread_at(graph->store, id);
        const struct graph_run *run = &graph->runs[thread_run(graph->store, id)];
        if (!run->is_in_graph)
            continue;
        uint64_t end = row->end_ns ? LESSER(row->end_ns, run->length_ns) : run->length_ns;
        graph->threads[id] = (struct graph_thread){run->offset_ns + LESSER(row->start_ns, end),
                                                   run->offset_ns + end, .job = run->job};
    }
}
