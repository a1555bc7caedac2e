/* The stages of graph_build(), in their order. */
#pragma once

#include "analysis/critical/graph.h"

/* Sets `runs` and `jobs`, and the threads' lifetimes. */
void graph_place_runs(struct graph *graph);
/* Sets `spins` and `in_region`, and each thread's samples, waits and bursts. */
void graph_divide_lives(struct graph *graph);
/* Sets the edges, the waits' objects and each job's last thread. */
void graph_find_wakers(struct graph *graph);
/* Sets `lock_held` and `lock_of_wait`. */
void graph_find_critical_sections(struct graph *graph);

static inline const struct graph_run *graph_run_of(const struct graph *graph, thread_id thread)
{
    return &graph->runs[thread_run(graph->store, thread)];
}

static inline uint64_t time_less(uint64_t time_ns, uint64_t by_ns)
{
    return time_ns - LESSER(time_ns, by_ns);
}

static inline uint64_t overlap_of(uint64_t start, uint64_t end, uint64_t from, uint64_t to)
{
    return LESSER(end, to) > GREATER(start, from) ? LESSER(end, to) - GREATER(start, from) : 0;
}

/* Of an amount that is spread evenly from `start` to `end`. */
static inline uint64_t part_between(uint64_t amount, uint64_t start, uint64_t end, uint64_t from,
                                    uint64_t to)
{
    uint64_t overlap = overlap_of(start, end, from, to);
    return overlap == end - start
               ? amount
               : (uint64_t)((double)amount * (double)overlap / (double)(end - start));
}
