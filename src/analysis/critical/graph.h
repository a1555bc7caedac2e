/* The graph of a run: each thread's life as work and waits, and for each wait an edge from the
 * thread that ended it. Spinning in MPI or OpenMP counts as a wait.
 *
 * Waits of a few milliseconds or more are known one by one. Briefer ones are known only as sums
 * over a slice of time, in which they alternate with the thread's work. The more waits a run has,
 * the longer those that count as brief.
 *
 * All times are on the graph's clock: a run's own time plus its offset. The ranks of one MPI job
 * lie side by side on it, and unrelated runs one after another. */
#pragma once

#include "base/map.h"
#include "store/rows.h"

enum edge_kind {
    EDGE_NONE, /* nothing in the recording ended the wait: a timer, the disk or the network did */
    EDGE_FORK,
    EDGE_JOIN,  /* the end of a thread */
    EDGE_CHILD, /* the end of a process */
    EDGE_PIPE,
    EDGE_SOCKET,
    EDGE_LOCK,
    EDGE_CONDITION, /* barriers, semaphores and bare futexes too */
    EDGE_OPENMP,
    EDGE_MPI,
    EDGE_POLLING, /* sleeps, until another thread is done */
    EDGE_OTHER,   /* a wait of unknown kind, which ended just as the other thread ran */
    EDGE_KIND_COUNT,
};

enum edge_evidence {
    EDGE_SEEN,     /* the recording names the other thread */
    EDGE_INFERRED, /* from who ran at the time */
    EDGE_DOUBTFUL, /* the same, and another answer fits nearly as well */
};

/* "Could not go on before `waker` had reached `time_ns`." */
struct graph_edge {
    enum edge_kind kind;
    enum edge_evidence evidence;
    thread_id waker; /* 0 with EDGE_NONE */
    /* In one of the waker's bursts, or at its end. The two threads were timed apart, so this may be
     * up to a run's `tolerance_ns` after the wait's end. For brief waits, the end of the slice. */
    uint64_t time_ns;
};

struct graph_wait {
    uint64_t start_ns, end_ns;
    uint64_t waited_ns; /* all of that time, unless it `is_brief` */
    /* The sum of many waits within one burst. Edges between those may form cycles; the edges of all
     * other waits form none. */
    bool is_brief;
    bool spins; /* the thread used a core for some of it */
    thread_id thread;
    stack_id stack;
    measure_id measure; /* with `spins`, it may be that of CPU time */
    /* The same for all waits on one futex, or on either end of one pipe or socket; 0: not known. */
    uint32_t object;
    struct graph_edge edge;
};

/* A part of a thread's life without a long wait, at most one slice long. Its two times and its
 * brief waits add up to its length, less any pause of the recording. */
struct graph_burst {
    uint64_t start_ns, end_ns;
    uint64_t running_ns, runnable_ns;
    uint32_t first_wait, wait_count; /* its brief waits, among the thread's */
};

struct graph_thread {
    uint64_t start_ns, end_ns;
    struct graph_edge birth;                  /* EDGE_FORK, or none if it was there at the start */
    struct VECTOR(struct graph_wait) waits;   /* in order of time */
    struct VECTOR(struct graph_burst) bursts; /* the same; with the long waits they fill its life */
    struct VECTOR(sample_id) samples;         /* its cpu samples, in order of time */
    uint32_t job;
};

struct graph_run {
    bool is_in_graph; /* it has times, waits and the states of its threads */
    bool is_polled;   /* its threads were looked at once a period, and no switch was seen */
    uint32_t job;
    uint64_t offset_ns, length_ns;
    uint64_t period_ns;    /* between samples */
    uint64_t tolerance_ns; /* how far off the ends of its waits may be */
    uint64_t slice_ns;     /* bursts are cut at the multiples of this */
};

/* One run, or the ranks that ran together. */
struct graph_job {
    uint64_t start_ns, end_ns;
    uint64_t elapsed_ns; /* without the pauses of the recording */
    thread_id last;      /* whose end is the job's */
    bool has_ended;      /* otherwise the recording stopped first, and `last` is the busiest */
};

enum {
    MOST_GRAPH_LOCKS = 8
};

struct graph {
    const struct store *store;
    struct graph_thread *threads; /* by thread id; empty for runs that are not in the graph */
    struct graph_run *runs;       /* by run id */
    struct VECTOR(struct graph_job) jobs; /* in order of time; empty if no run has what it takes */
    /* By stack id: whether it waits in MPI or OpenMP, and is in an OpenMP region. */
    bool *spins, *in_region;
    /* The locks that threads waited for most, counted from 1. */
    uint8_t *lock_held;                      /* by stack id, or 0 */
    uint8_t lock_room[MOST_GRAPH_LOCKS + 1]; /* for so many holders at once */
    struct map lock_of_wait;                 /* by the stack of a wait */
    thread_id thread_count;
};

/* The store must have been loaded with its times. */
void graph_build(struct graph *graph, const struct store *store);
void graph_free(struct graph *graph);

/* A time of the thread's run, on the graph's clock. */
static inline uint64_t graph_time(const struct graph *graph, thread_id thread, uint64_t time_ns)
{
    return time_ns + graph->runs[thread_run(graph->store, thread)].offset_ns;
}

/* For going through a thread's samples, which lie among those of all others. */
static inline const struct sample *cpu_sample(const struct store *store,
                                              const struct graph_thread *own, size_t index)
{
    __builtin_prefetch(
        sample_at(store, own->samples.items[LESSER(index + 24, own->samples.count - 1)]));
    return sample_at(store, own->samples.items[index]);
}

/* The index of the thread's first burst, or wait, that ends after that time. */
size_t graph_burst_after(const struct graph_thread *thread, uint64_t time_ns);
size_t graph_wait_after(const struct graph_thread *thread, uint64_t time_ns);

const char *edge_kind_name(enum edge_kind kind);
