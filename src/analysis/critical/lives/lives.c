/* Divides each thread's life into long waits and bursts.
 *
 * Samples say what a thread waited for, and spans say when. A wait sample is one long wait if the
 * spans agree that the thread was blocked throughout. Any other stands for brief waits nearby. */
#include "analysis/critical/lives/life.h"

#include "base/clock.h"
#include "base/search.h"
#include "base/system/parallel.h"

#include <math.h>

enum {
    PERIODS_A_SLICE = 16,
    /* A long run is followed in less detail, so that its graph stays about this size. */
    MOST_SLICES = 1 << 14,
    MOST_LONG_WAITS = 1 << 16,
    LONG_LIST = 1 << 15,
    FEWEST_SPINS = 4, /* samples in a row that make a long wait; fewer may be chance */
};

/* The recorder writes a longer wait in pieces. */
#define SHORTEST_PIECE (99 * MILLISECOND)

static int compare_rows(const void *left, const void *right)
{
    const struct timed_row *a = left, *b = right;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns) : COMPARE(a->id, b->id);
}

/* Nearly all are in order already, so only the others are sorted, and then merged in. */
static void sort_rows(struct timed_rows *rows)
{
    AUTO(vector_free) struct timed_rows late = {0};
    size_t kept = 0;
    vector_for_each (row, rows) {
        if (kept && row->start_ns < rows->items[kept - 1].start_ns)
            vector_push(&late, *row);
        else
            rows->items[kept++] = *row;
    }
    if (late.count && late.count <= kept)
        sort_rows(&late);
    else
        vector_sort(&late, compare_rows);
    for (size_t to = rows->count; late.count;)
        rows->items[--to] = kept && rows->items[kept - 1].start_ns > vector_last(&late)->start_ns
                                ? rows->items[--kept]
                                : late.items[--late.count];
}

struct life_bounds {
    uint64_t offset_ns, run_ns, start_ns, end_ns;
};

static struct life_bounds *bounds_of_lives(const struct graph *graph)
{
    struct life_bounds *bounds = xcalloc(graph->thread_count, sizeof *bounds);
    for (thread_id id = 1; id < graph->thread_count; id++)
        bounds[id] = (struct life_bounds){graph_run_of(graph, id)->offset_ns,
                                          graph_run_of(graph, id)->length_ns,
                                          graph->threads[id].start_ns, graph->threads[id].end_ns};
    return bounds;
}

static inline struct timed_row timed(const struct life_bounds *life, uint64_t start_ns,
                                     uint64_t length_ns, row_id id)
{
    uint64_t start = life->offset_ns + LESSER(start_ns, life->run_ns);
    uint64_t end = LESSER(start + LESSER(length_ns, life->run_ns), life->end_ns);
    end = GREATER(end, life->start_ns);
    return (struct timed_row){LESSER(GREATER(start, life->start_ns), end), end, id};
}

/* They are too many to copy, so the thread gets only their ids. */
static void add_cpu_sample(struct graph_thread *own, struct thread_life *life, uint64_t time_ns,
                           sample_id id)
{
    time_ns = life_time(own, life, time_ns);
    if (time_ns < life->last_cpu_ns) {
        vector_push(&life->late_cpu, (struct timed_row){time_ns, time_ns, id});
        return;
    }
    life->last_cpu_ns = time_ns;
    vector_push(&own->samples, id);
}

static void merge_late_samples(const struct store *store, struct graph_thread *own,
                               struct thread_life *life)
{
    struct timed_rows *late = &life->late_cpu;
    sort_rows(late);
    size_t kept = own->samples.count;
    own->samples.count += late->count;
    vector_reserve(&own->samples, own->samples.count);
    for (sample_id *ids = own->samples.items; late->count;) {
        size_t to = kept + late->count - 1;
        __builtin_prefetch(sample_at(store, kept > 24 ? ids[kept - 24] : 0));
        ids[to] = kept && life_time(own, life, sample_at(store, ids[kept - 1])->time_ns) >
                              vector_last(late)->start_ns
                      ? ids[--kept]
                      : late->items[--late->count].id;
    }
    vector_free(late);
}

/* What it takes for a wait to be followed by itself. */
struct wait_limits {
    uint64_t shortest_ns;
    size_t fewest_spins; /* 0 if no sample spins */
};

struct dividing {
    struct graph *graph;
    struct thread_life *lives;
    stack_id *mpi_calls;
    struct wait_limits limits;
    struct timed_rows *spans; /* by thread; apart from the lives, which another core writes to */
};

/* Doubling would copy a long list again and again, so it gets room for the rest at its present
 * rate. */
static inline void add_row(struct timed_rows *rows, struct timed_row row, row_id end)
{
    if (rows->count == rows->capacity && rows->count >= LONG_LIST)
        vector_reserve(rows, (size_t)LESSER((uint64_t)rows->count * end / row.id * 9 / 8,
                                            64 * (uint64_t)rows->count) +
                                 1);
    vector_push(rows, row);
}

static void gather_spans(const struct graph *graph, struct timed_rows *spans)
{
    const struct store *store = graph->store;
    AUTO_FREE struct life_bounds *bounds = bounds_of_lives(graph);
    for (span_id id = 1; id < span_end(store); id++) {
        const struct span *span = span_at(store, id);
        if (bounds[span->thread].end_ns && span->length_ns)
            add_row(&spans[span->thread],
                    timed(&bounds[span->thread], span->start_ns, span->length_ns, id),
                    span_end(store));
    }
}

static struct wait_limits gather_samples(const struct graph *graph, struct thread_life *lives)
{
    const struct store *store = graph->store;
    metric_id cpu = metric_find(store, METRIC_CPU), wait = metric_find(store, METRIC_WAIT);
    AUTO_FREE struct life_bounds *bounds = bounds_of_lives(graph);
    size_t spins = 0, by_log_length[64] = {0};
    for (sample_id id = 1; id < sample_end(store); id++) {
        const struct sample *sample = sample_at(store, id);
        const struct measure *measure = measure_at(store, sample->measure);
        struct graph_thread *own = &graph->threads[sample->thread];
        struct thread_life *life = &lives[sample->thread];
        if (own->end_ns && measure->metric == cpu) {
            add_cpu_sample(own, life, sample->time_ns, id);
            spins += graph->spins[sample->stack];
        } else if (own->end_ns && measure->metric == wait && measure->wait != WAIT_RUNNABLE) {
            add_row(&life->waits,
                    timed(&bounds[sample->thread], sample->time_ns, sample->weight, id),
                    sample_end(store));
            by_log_length[63 - __builtin_clzll(sample->weight | 1)]++;
        }
    }
    struct wait_limits limits = {SHORTEST_PIECE,
                                 spins ? GREATER(spins / MOST_LONG_WAITS, FEWEST_SPINS) : 0};
    size_t longer = 0;
    for (int bits = 63 - __builtin_clzll(SHORTEST_PIECE); bits >= 0; bits--) {
        longer += by_log_length[bits];
        if (longer > MOST_LONG_WAITS)
            break;
        limits.shortest_ns = 1ull << bits;
    }
    return limits;
}

static bool was_blocked(const struct graph *graph, const struct graph_run *run,
                        const struct thread_life *life, const struct timed_row *wait)
{
    const struct timed_row *spans = life->spans.items;
    uint64_t length = wait->end_ns - wait->start_ns;
    if (length < (run->is_polled ? 2 * run->period_ns : MILLISECOND))
        return false;
    /* A span that begins with a wait of a millisecond or two goes on to take in what follows. */
    size_t first =
        PARTITION_POINT(at, life->spans.count, spans[at].end_ns <= wait->start_ns + MICROSECOND);
    if (!run->is_polled && length < 2 * MILLISECOND && first < life->spans.count &&
        spans[first].start_ns + length / 8 >= wait->start_ns &&
        span_blocked(span_at(graph->store, spans[first].id)) >= length &&
        spans[first].start_ns <= wait->start_ns + MICROSECOND)
        return true;
    /* Where it was polled, the sample and the spans may be a period apart, and the wait for a
     * core that follows is in the same span. */
    double allowed = 0.03 * (double)length + (run->is_polled ? 0.25 * (double)length : 0);
    for (size_t i = first;
         i < life->spans.count && spans[i].start_ns < wait->end_ns && allowed >= 0; i++) {
        const struct span *span = span_at(graph->store, spans[i].id);
        double awake = run->is_polled ? (double)span->running_ns + 0.3 * (double)span->runnable_ns
                                      : (double)(span->length_ns - span_blocked(span));
        allowed -=
            awake / (double)span->length_ns *
            (double)overlap_of(spans[i].start_ns, spans[i].end_ns, wait->start_ns, wait->end_ns);
    }
    return allowed >= 0;
}

/* Where threads are polled, a span ends at each look that finds its thread in a new state. So a
 * wait's first span follows one that ran and then blocked, and its last blocked and then ran. Their
 * totals time the wait far better than its samples do. False if the spans are not of that form. */
static bool time_by_spans(const struct graph *graph, const struct thread_life *life,
                          const struct timed_row *first_piece, struct timed_row *wait)
{
    const struct timed_row *spans = life->spans.items;
    uint64_t period = life->run->period_ns, longest_look = life->run->tolerance_ns;
    size_t first = PARTITION_POINT(at, life->spans.count, spans[at].end_ns < first_piece->end_ns);
    size_t last = PARTITION_POINT(at, life->spans.count, spans[at].end_ns < wait->end_ns);
    if (!first || first > last || last == life->spans.count ||
        spans[first].start_ns + longest_look < first_piece->start_ns)
        return false;
    const struct span *ending = span_at(graph->store, spans[last].id);
    if (ending->running_ns > longest_look ||
        spans[last].end_ns > wait->end_ns + ending->runnable_ns + period / 2)
        return false;
    uint64_t before =
        LESSER(span_blocked(span_at(graph->store, spans[first - 1].id)), longest_look);
    bool follows_wait = life->long_waits.count &&
                        vector_last(&life->long_waits)->end_ns > spans[first - 1].start_ns;
    uint64_t start = time_less(spans[first].start_ns, follows_wait ? 0 : before);
    uint64_t end = time_less(spans[last].end_ns, ending->running_ns + ending->runnable_ns);
    if (end < start + longest_look)
        return false;
    wait->start_ns = start;
    wait->end_ns = end;
    return true;
}

static bool continues(const struct graph *graph, const struct graph_run *run,
                      const struct timed_row *piece, const struct timed_row *next)
{
    if (!run->is_polled && next->start_ns > piece->end_ns + MICROSECOND)
        return false;
    const struct sample *a = sample_at(graph->store, piece->id);
    const struct sample *b = sample_at(graph->store, next->id);
    const struct measure *first = measure_at(graph->store, a->measure);
    const struct measure *second = measure_at(graph->store, b->measure);
    uint64_t slack =
        run->is_polled && a->weight >= SHORTEST_PIECE ? 4 * run->tolerance_ns : MICROSECOND;
    return a->stack == b->stack && first->address == second->address &&
           first->awaited == second->awaited && !first->timed_out &&
           next->start_ns <= piece->end_ns + slack && piece->end_ns <= next->start_ns + slack;
}

static void find_long_waits(const struct graph *graph, thread_id thread, uint64_t shortest_ns,
                            struct thread_life *life)
{
    const struct graph_run *run = life->run;
    struct timed_row *rows = life->waits.items;
    size_t kept = 0;
    uint64_t reached = 0;
    for (size_t first = 0, last; first < life->waits.count; first = last + 1) {
        timed_sample(graph->store, &life->waits, first);
        for (last = first;
             last + 1 < life->waits.count && continues(graph, run, &rows[last], &rows[last + 1]);)
            last++;
        struct timed_row wait = rows[last];
        wait.start_ns = rows[first].start_ns;
        bool is_timed = run->is_polled && time_by_spans(graph, life, &rows[first], &wait);
        wait.start_ns = GREATER(wait.start_ns, reached);
        if (wait.end_ns >= wait.start_ns + shortest_ns &&
            (is_timed || was_blocked(graph, run, life, &wait))) {
            const struct sample *sample = sample_at(graph->store, wait.id);
            vector_push(&life->long_waits,
                        (struct graph_wait){wait.start_ns, wait.end_ns, .thread = thread,
                                            .stack = sample->stack, .measure = sample->measure});
            reached = wait.end_ns;
        } else {
            for (size_t i = first; i <= last; i++)
                rows[kept++] = rows[i];
        }
    }
    life->waits.count = kept;
}

static void gather_births(const struct graph *graph, struct thread_life *lives)
{
    AUTO(map_free) struct map by_tid = {0};
    for (thread_id id = 1; id < graph->thread_count; id++) {
        const struct thread *row = thread_at(graph->store, id);
        run_id run = thread_run(graph->store, id);
        uint64_t creator = map_value(&by_tid, map_key_pair(run, row->creator));
        uint64_t start_ns = graph->threads[id].start_ns;
        if (creator && graph->runs[run].is_polled)
            vector_push(&lives[creator].births, (struct timed_row){start_ns, start_ns, id});
        map_insert(&by_tid, map_key_pair(run, row->tid))->value = id;
    }
}

/* A recorder that is short of a core misses wake-ups, and then sees one wait where there were two.
 * But it sees each new thread, whose creator was awake at that moment. */
static void split_at_births(struct thread_life *life)
{
    if (!life->births.count)
        return;
    sort_rows(&life->births);
    AUTO(vector_free) __typeof__(life->long_waits) whole = life->long_waits;
    memset(&life->long_waits, 0, sizeof life->long_waits);
    const struct timed_row *births = life->births.items;
    size_t next = 0;
    vector_for_each (wait, &whole) {
        for (; next < life->births.count &&
               births[next].start_ns + life->run->tolerance_ns < wait->end_ns;
             next++)
            if (births[next].start_ns > wait->start_ns + life->run->tolerance_ns) {
                vector_push(&life->long_waits, *wait);
                vector_last(&life->long_waits)->end_ns = wait->start_ns = births[next].start_ns;
            }
        vector_push(&life->long_waits, *wait);
    }
}

/* Only a damaged file has spans of one thread that overlap. */
static void part_spans(struct timed_rows *spans)
{
    uint64_t reached = 0;
    vector_for_each (span, spans) {
        span->start_ns = GREATER(span->start_ns, reached);
        reached = span->end_ns = GREATER(span->end_ns, reached);
    }
}

static void gather_rows(void *context, size_t table)
{
    struct dividing *dividing = context;
    if (table)
        gather_spans(dividing->graph, dividing->spans);
    else
        dividing->limits = gather_samples(dividing->graph, dividing->lives);
}

static void find_waits(void *context, size_t index)
{
    const struct dividing *dividing = context;
    const struct graph *graph = dividing->graph;
    thread_id id = (thread_id)index + 1;
    struct thread_life *life = &dividing->lives[id];
    life->spans = dividing->spans[id];
    sort_rows(&life->spans);
    merge_late_samples(graph->store, &graph->threads[id], life);
    sort_rows(&life->waits);
    part_spans(&life->spans);
    find_long_waits(graph, id, dividing->limits.shortest_ns, life);
    split_at_births(life);
    life->fewest_spins = dividing->limits.fewest_spins;
    if (life->fewest_spins)
        life_add_long_spins(graph, dividing->mpi_calls, id, life);
}

static void lay_out(void *context, size_t index)
{
    const struct dividing *dividing = context;
    thread_id id = (thread_id)index + 1;
    struct thread_life *life = &dividing->lives[id];
    if (dividing->graph->threads[id].end_ns)
        life_lay_out(dividing->graph, id, life);
    vector_free(&life->spans);
    vector_free(&life->waits);
    vector_free(&life->births);
    vector_free(&life->long_waits);
}

void graph_divide_lives(struct graph *graph)
{
    AUTO_FREE struct thread_life *lives = xcalloc(graph->thread_count, sizeof *lives);
    AUTO_FREE struct timed_rows *spans = xcalloc(graph->thread_count, sizeof *spans);
    AUTO_FREE stack_id *mpi_calls = xcalloc(stack_end(graph->store), sizeof *mpi_calls);
    find_spinning_stacks(graph, ORIGIN_OPENMP, mpi_calls);
    find_spinning_stacks(graph, ORIGIN_MPI, mpi_calls);
    for (thread_id id = 1; id < graph->thread_count; id++)
        lives[id].run = graph_run_of(graph, id);
    struct dividing dividing = {graph, lives, mpi_calls, .spans = spans};
    size_t rows = sample_end(graph->store) + span_end(graph->store);
    parallel_for(2, rows, gather_rows, &dividing);
    gather_births(graph, lives);
    parallel_for(graph->thread_count - 1, rows, find_waits, &dividing);
    double bursts_ns = 0;
    for (thread_id id = 1; id < graph->thread_count; id++) {
        bursts_ns += (double)(graph->threads[id].end_ns - graph->threads[id].start_ns);
        vector_for_each (wait, &lives[id].long_waits)
            bursts_ns -= (double)(wait->end_ns - wait->start_ns);
    }
    for (run_id id = 1; id < run_end(graph->store); id++)
        graph->runs[id].slice_ns = (uint64_t)fmax(
            PERIODS_A_SLICE * (double)GREATER(graph->runs[id].period_ns, MILLISECOND),
            fmin(fmax(bursts_ns / MOST_SLICES, 4 * (double)dividing.limits.shortest_ns), 0x1p56));
    parallel_for(graph->thread_count - 1, rows, lay_out, &dividing);
}
