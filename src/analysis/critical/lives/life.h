/* One thread's rows, while its life is divided into waits and bursts. */
#pragma once

#include "analysis/critical/building.h"
#include "query/origin.h"
#include "store/tables/waits/span.h"

/* A row of a table, on the graph's clock. */
struct timed_row {
    uint64_t start_ns, end_ns;
    row_id id;
};

struct timed_rows VECTOR(struct timed_row);

/* A thread's samples lie among those of all others, so the processor cannot guess the next. */
static inline const struct sample *timed_sample(const struct store *store,
                                                const struct timed_rows *rows, size_t index)
{
    __builtin_prefetch(sample_at(store, rows->items[LESSER(index + 24, rows->count - 1)].id));
    return sample_at(store, rows->items[index].id);
}

struct thread_life {
    const struct graph_run *run;
    size_t fewest_spins; /* samples in a row that make a long wait; 0 if no sample spins */
    struct timed_rows spans, waits; /* of the waits, only the brief ones remain in the end */
    uint64_t last_cpu_ns;
    struct timed_rows late_cpu; /* the cpu samples that were saved after later ones */
    struct timed_rows births;   /* of the threads that it made */
    struct VECTOR(struct graph_wait) long_waits;
};

/* A time of the thread's run, on the graph's clock and within its life. */
static inline uint64_t life_time(const struct graph_thread *own, const struct thread_life *life,
                                 uint64_t time_ns)
{
    uint64_t time = life->run->offset_ns + LESSER(time_ns, life->run->length_ns);
    return GREATER(LESSER(time, own->end_ns), own->start_ns);
}

static inline uint64_t span_blocked(const struct span *span)
{
    uint64_t rest = span->length_ns - LESSER(span->length_ns, span->running_ns);
    return rest - LESSER(rest, span->runnable_ns);
}

/* Sets the graph's `spins` and `in_region`. `mpi_calls` gets, for each stack in MPI, that of the
 * call itself. */
void find_spinning_stacks(struct graph *graph, enum origin runtime, stack_id *mpi_calls);
void life_add_long_spins(const struct graph *graph, const stack_id *mpi_calls, thread_id thread,
                         struct thread_life *life);
/* Gives the graph's thread its waits and bursts. */
void life_lay_out(const struct graph *graph, thread_id id, struct thread_life *life);
