#include "analysis/threads/concurrency.h"

#include "base/search.h"
#include "query/select/ranges.h"

#include <math.h>

static void add_time(struct concurrency *concurrency, size_t threads, double time_ns)
{
    while (concurrency->time_at.count <= threads)
        vector_push(&concurrency->time_at, 0);
    concurrency->time_at.items[threads] += time_ns;
}

/* Where a kept part of a rank's step begins or ends, on the clock that the ranks share. */
struct rank_change {
    uint64_t time_ns;
    double working;
    int recorded;
};

struct rank_changes VECTOR(struct rank_change);

static int by_time(const void *left, const void *right)
{
    const struct rank_change *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns);
}

static void add_stretch(struct concurrency *concurrency, double working, uint64_t length_ns)
{
    double whole = floor(working), part = working - whole, length = (double)length_ns;
    add_time(concurrency, (size_t)whole, length * (1 - part));
    if (part > 0)
        add_time(concurrency, (size_t)whole + 1, length * part);
    concurrency->elapsed_ns += length;
    concurrency->mean += length * working;
}

static void add_ranks(struct concurrency *concurrency, struct rank_changes *changes)
{
    vector_sort(changes, by_time);
    double working = 0;
    int recorded = 0;
    vector_for_each (change, changes) {
        working += change->working;
        recorded += change->recorded;
        /* The rounding keeps the sum's error from making a level of its own. */
        if (recorded > 0 && change[1].time_ns > change->time_ns)
            add_stretch(concurrency, fmax(round(working * 1e6) / 1e6, 0),
                        change[1].time_ns - change->time_ns);
    }
}

void query_concurrency(const struct query *query, const struct timeline *timeline,
                       struct concurrency *concurrency)
{
    const struct store *store = query->store;
    *concurrency = (struct concurrency){0};
    AUTO(vector_free) struct rank_changes changes = {0};
    AUTO(vector_free) struct time_ranges kept = {0};
    size_t ranks = 0;
    vector_for_each (step, &timeline->steps) {
        const struct run *run = run_at(store, step->run);
        if (step == timeline->steps.items || step[-1].run != step->run) {
            kept.count = 0;
            query_kept_ranges(query, step->run, &kept);
            ranks += kept.count && run->has_rank;
        }
        if (!step->recorded || step == vector_last(&timeline->steps))
            continue;
        double working = fmin(step->working, run->cores ? run->cores : thread_end(store));
        size_t at = PARTITION_POINT(i, kept.count, kept.items[i].end_ns <= step->time_ns);
        for (; at < kept.count && kept.items[at].start_ns < step[1].time_ns; at++) {
            uint64_t start = GREATER(step->time_ns, kept.items[at].start_ns);
            uint64_t end = LESSER(step[1].time_ns, kept.items[at].end_ns);
            concurrency->cores = GREATER(concurrency->cores, run->cores);
            if (run->has_rank) {
                vector_push(&changes,
                            (struct rank_change){run->started_unix_ns + start, working, 1});
                vector_push(&changes,
                            (struct rank_change){run->started_unix_ns + end, -working, -1});
            } else {
                add_stretch(concurrency, working, end - start);
            }
        }
    }
    add_ranks(concurrency, &changes);
    /* Nothing says whether ranks shared their cores. */
    if (ranks > 1)
        concurrency->cores = 0;
    if (concurrency->elapsed_ns > 0) {
        add_time(concurrency, 1, 0);
        concurrency->mean /= concurrency->elapsed_ns;
        concurrency->serial_share = concurrency->time_at.items[1] / concurrency->elapsed_ns;
    }
}

void concurrency_free(struct concurrency *concurrency)
{
    vector_free(&concurrency->time_at);
}
