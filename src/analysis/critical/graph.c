#include "analysis/critical/building.h"

#include "base/search.h"

void graph_build(struct graph *graph, const struct store *store)
{
    *graph = (struct graph){
        .store = store,
        .threads = xcalloc(thread_end(store), sizeof *graph->threads),
        .runs = xcalloc(run_end(store), sizeof *graph->runs),
        .thread_count = thread_end(store),
        .spins = xcalloc(stack_end(store), sizeof(bool)),
        .in_region = xcalloc(stack_end(store), sizeof(bool)),
        .lock_held = xcalloc(stack_end(store), 1),
    };
    graph_place_runs(graph);
    graph_divide_lives(graph);
    if (!graph->jobs.count)
        return;
    graph_find_wakers(graph);
    graph_find_critical_sections(graph);
}

void graph_free(struct graph *graph)
{
    for (thread_id id = 0; id < graph->thread_count; id++) {
        vector_free(&graph->threads[id].waits);
        vector_free(&graph->threads[id].bursts);
        vector_free(&graph->threads[id].samples);
    }
    free(graph->threads);
    free(graph->runs);
    free(graph->spins);
    free(graph->in_region);
    free(graph->lock_held);
    map_free(&graph->lock_of_wait);
    vector_free(&graph->jobs);
    *graph = (struct graph){0};
}

size_t graph_burst_after(const struct graph_thread *thread, uint64_t time_ns)
{
    return PARTITION_POINT(i, thread->bursts.count, thread->bursts.items[i].end_ns <= time_ns);
}

size_t graph_wait_after(const struct graph_thread *thread, uint64_t time_ns)
{
    return PARTITION_POINT(i, thread->waits.count, thread->waits.items[i].end_ns <= time_ns);
}

const char *edge_kind_name(enum edge_kind kind)
{
    static const char *const names[EDGE_KIND_COUNT] = {
        [EDGE_NONE] = "none",   [EDGE_FORK] = "fork",           [EDGE_JOIN] = "join",
        [EDGE_CHILD] = "child", [EDGE_PIPE] = "pipe",           [EDGE_SOCKET] = "socket",
        [EDGE_LOCK] = "lock",   [EDGE_CONDITION] = "condition", [EDGE_OPENMP] = "openmp",
        [EDGE_MPI] = "mpi",     [EDGE_POLLING] = "polling",     [EDGE_OTHER] = "other",
    };
    return names[kind];
}
