#include "analysis/threads/concurrency.h"

#include <math.h>

static void add_time(struct concurrency *concurrency, size_t threads, double time_ns)
{
    while (concurrency->time_at.count <= threads)
        vector_push(&concurrency->time_at, 0);
    concurrency->time_at.items[threads] += time_ns;
}

void query_concurrency(const struct query *query, const struct timeline *timeline,
                       struct concurrency *concurrency)
{
    const struct store *store = query->store;
    *concurrency = (struct concurrency){0};
    /* Times are selected by thread, so one thread of each run stands for it. */
    AUTO_FREE thread_id *witness = xcalloc(run_end(store), sizeof *witness);
    for (thread_id thread = thread_end(store) - 1; thread; thread--)
        if (query_keeps_thread(query, thread))
            witness[thread_run(store, thread)] = thread;

    double work_ns = 0;
    vector_for_each (step, &timeline->steps) {
        if (!step->recorded || !witness[step->run] || step == vector_last(&timeline->steps))
            continue;
        double length = (double)query_kept_length(query, witness[step->run], step->time_ns,
                                                  step[1].time_ns - step->time_ns);
        uint32_t cores = run_at(store, step->run)->cores;
        double working = fmin(step->working, cores ? cores : thread_end(store));
        double whole = floor(working), part = working - whole;
        add_time(concurrency, (size_t)whole, length * (1 - part));
        if (part > 0)
            add_time(concurrency, (size_t)whole + 1, length * part);
        concurrency->elapsed_ns += length;
        concurrency->cores = GREATER(concurrency->cores, cores);
        work_ns += length * working;
    }
    if (concurrency->elapsed_ns > 0) {
        add_time(concurrency, 1, 0);
        concurrency->mean = work_ns / concurrency->elapsed_ns;
        concurrency->serial_share = concurrency->time_at.items[1] / concurrency->elapsed_ns;
    }
}

void concurrency_free(struct concurrency *concurrency)
{
    vector_free(&concurrency->time_at);
}
