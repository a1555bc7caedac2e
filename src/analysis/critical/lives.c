/* Divides each thread's life into long waits and bursts.
 *
 * Samples say what a thread waited for, and spans say when. A wait sample is one long wait if the
 * spans agree that the thread was blocked throughout. Any other stands for brief waits nearby. */
#include "analysis/critical/building.h"

#include "analysis/parallel/runtime_places.h"
#include "base/clock.h"
#include "base/search.h"
#include "base/text/lines.h"
#include "store/profile/profile.h"
#include "store/tables/waits/span.h"

#include <math.h>

enum {
    PERIODS_A_SLICE = 16,
    MOST_SLICES = 1 << 18,
    FEWEST_SPINS = 4, /* samples in a row that make a long wait; fewer may be chance */
    MOST_BRIEF_KINDS = 8,
    SLICES_SEARCHED = 4, /* for a sample of brief waits, where a burst has none */
};

/* The recorder writes a longer wait in pieces. */
#define SHORTEST_PIECE (99 * MILLISECOND)

/* A row of a table, on the graph's clock. */
struct timed_row {
    uint64_t start_ns, end_ns;
    row_id id;
};

struct timed_rows VECTOR(struct timed_row);

struct life {
    struct timed_rows spans, cpu, waits; /* of the waits, only the brief ones remain in the end */
    struct VECTOR(struct graph_wait) long_waits;
};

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
    vector_sort(&late, compare_rows);
    for (size_t to = rows->count; late.count;)
        rows->items[--to] = kept && rows->items[kept - 1].start_ns > vector_last(&late)->start_ns
                                ? rows->items[--kept]
                                : late.items[--late.count];
}

static struct timed_row timed(const struct graph *graph, thread_id thread, uint64_t start_ns,
                              uint64_t length_ns, row_id id)
{
    const struct graph_run *run = &graph->runs[thread_run(graph->store, thread)];
    const struct graph_thread *own = &graph->threads[thread];
    uint64_t start = run->offset_ns + LESSER(start_ns, run->length_ns);
    uint64_t end = LESSER(start + LESSER(length_ns, run->length_ns), own->end_ns);
    end = GREATER(end, own->start_ns);
    return (struct timed_row){LESSER(GREATER(start, own->start_ns), end), end, id};
}

static void gather_rows(const struct graph *graph, struct life *lives)
{
    const struct store *store = graph->store;
    metric_id cpu = metric_find(store, METRIC_CPU), wait = metric_find(store, METRIC_WAIT);
    for (span_id id = 1; id < span_end(store); id++) {
        const struct span *span = span_at(store, id);
        if (graph->threads[span->thread].end_ns && span->length_ns)
            vector_push(&lives[span->thread].spans,
                        timed(graph, span->thread, span->start_ns, span->length_ns, id));
    }
    for (sample_id id = 1; id < sample_end(store); id++) {
        const struct sample *sample = sample_at(store, id);
        const struct measure *measure = measure_at(store, sample->measure);
        struct life *life = &lives[sample->thread];
        if (!graph->threads[sample->thread].end_ns)
            continue;
        if (measure->metric == cpu)
            vector_push(&life->cpu, timed(graph, sample->thread, sample->time_ns, 0, id));
        else if (measure->metric == wait && measure->wait != WAIT_RUNNABLE)
            vector_push(&life->waits,
                        timed(graph, sample->thread, sample->time_ns, sample->weight, id));
    }
}

/* These calls of the runtimes do work of their own. */
static bool is_waiting_call(const char *name)
{
    static const char *const working[] = {
        "_next", "_dispatch_", "omp_get", "omp_set", "atomic",  "task_alloc", "_Init",
        "_init", "_Wtime",     "_File_",  "_Pack",   "_Unpack", "_Type_"};
    for (size_t i = 0; i < LENGTH(working); i++)
        if (strstr(name, working[i]))
            return false;
    return true;
}

/* The loader runs a library's initialisers. */
static bool is_called_by_loader(const struct store *store, const struct stack *stack)
{
    location_id caller = stack_at(store, stack->caller)->location;
    const char *module = function_module_name(store, location_outer_function(store, caller));
    return module && text_starts_with(module, "ld-");
}

/* `mpi_calls` gets, for each stack in MPI, that of the call itself. */
static void find_spinning_stacks(struct graph *graph, enum origin runtime, stack_id *mpi_calls)
{
    const struct store *store = graph->store;
    AUTO_FREE struct runtime_place *places = runtime_places(store, runtime);
    AUTO_FREE bool *inside = places ? xcalloc(stack_end(store), sizeof *inside) : NULL;
    for (stack_id id = 1; places && id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        /* OpenMP calls the program back, and MPI calls its own plug-ins, which have any names. */
        inside[id] = runtime == ORIGIN_MPI ? places[id].entry : places[id].inside;
        if (inside[id] && runtime == ORIGIN_MPI)
            mpi_calls[id] = inside[stack->caller] ? mpi_calls[stack->caller] : id;
        if (inside[id] && inside[stack->caller])
            graph->spins[id] = graph->spins[stack->caller];
        else if (inside[id])
            graph->spins[id] = !is_called_by_loader(store, stack) &&
                               is_waiting_call(function_name(
                                   store, location_outer_function(store, stack->location)));
    }
}

static uint64_t span_blocked(const struct span *span)
{
    uint64_t rest = span->length_ns - LESSER(span->length_ns, span->running_ns);
    return rest - LESSER(rest, span->runnable_ns);
}

static bool was_blocked(const struct graph *graph, const struct graph_run *run,
                        const struct life *life, const struct graph_wait *wait)
{
    const struct timed_row *spans = life->spans.items;
    uint64_t length = wait->end_ns - wait->start_ns;
    if (length < (run->is_polled ? 2 * run->period_ns : MILLISECOND))
        return false;
    /* A span that begins with a wait of a millisecond or two goes on to take in what follows. */
    size_t first =
        PARTITION_POINT(at, life->spans.count, spans[at].end_ns <= wait->start_ns + MICROSECOND);
    if (!run->is_polled && first < life->spans.count && spans[first].start_ns >= wait->start_ns &&
        span_blocked(span_at(graph->store, spans[first].id)) >= length &&
        spans[first].start_ns <= wait->start_ns + MICROSECOND)
        return true;
    /* Where it was polled, the sample and the spans may be a period apart. */
    double allowed = 0.03 * (double)length + (run->is_polled ? 0.25 * (double)length : 0);
    for (size_t i = first;
         i < life->spans.count && spans[i].start_ns < wait->end_ns && allowed >= 0; i++) {
        const struct span *span = span_at(graph->store, spans[i].id);
        allowed -=
            (1 - (double)span_blocked(span) / (double)span->length_ns) *
            (double)overlap_of(spans[i].start_ns, spans[i].end_ns, wait->start_ns, wait->end_ns);
    }
    return allowed >= 0;
}

static bool continues(const struct graph *graph, const struct graph_run *run,
                      const struct timed_row *piece, const struct timed_row *next)
{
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

static void find_long_waits(const struct graph *graph, thread_id thread, struct life *life)
{
    const struct graph_run *run = &graph->runs[thread_run(graph->store, thread)];
    struct timed_row *rows = life->waits.items;
    size_t kept = 0;
    uint64_t reached = 0;
    for (size_t first = 0, last; first < life->waits.count; first = last + 1) {
        for (last = first;
             last + 1 < life->waits.count && continues(graph, run, &rows[last], &rows[last + 1]);)
            last++;
        const struct sample *sample = sample_at(graph->store, rows[last].id);
        struct graph_wait wait = {GREATER(rows[first].start_ns, reached), rows[last].end_ns,
                                  .thread = thread, .stack = sample->stack,
                                  .measure = sample->measure};
        if (wait.end_ns > wait.start_ns && was_blocked(graph, run, life, &wait)) {
            vector_push(&life->long_waits, wait);
            reached = wait.end_ns;
        } else {
            for (size_t i = first; i <= last; i++)
                rows[kept++] = rows[i];
        }
    }
    life->waits.count = kept;
}

/* Samples in a runtime, and the waits between them, that make one wait. */
struct spin {
    struct graph_wait wait;
    size_t samples;
    bool is_open, has_blocked, ends_in_sample;
};

static void close_spin(struct life *life, struct spin *spin, uint64_t end_ns)
{
    if (spin->ends_in_sample)
        spin->wait.end_ns = end_ns;
    if (spin->is_open && (spin->has_blocked || spin->samples >= FEWEST_SPINS) &&
        spin->wait.end_ns > spin->wait.start_ns)
        vector_push(&life->long_waits, spin->wait);
    *spin = (struct spin){0};
}

/* OpenMP spins for a while and then blocks, in one wait. */
static void add_blocked_wait(const struct graph *graph, const stack_id *mpi_calls,
                             struct life *life, struct spin *spin, const struct graph_wait *wait)
{
    if (!graph->spins[wait->stack] || mpi_calls[wait->stack]) {
        close_spin(life, spin, wait->start_ns);
        vector_push(&life->long_waits, *wait);
        return;
    }
    struct graph_wait joined = *wait;
    joined.start_ns = spin->is_open ? spin->wait.start_ns : wait->start_ns;
    joined.spins = spin->wait.spins;
    *spin = (struct spin){joined, spin->samples, true, true, false};
}

/* A spin begins and ends halfway between its samples and those of the work around it. */
static void add_long_spins(const struct graph *graph, const stack_id *mpi_calls, thread_id thread,
                           struct life *life)
{
    AUTO(vector_free) __typeof__(life->long_waits) blocked = life->long_waits;
    life->long_waits = (__typeof__(blocked)){0};
    struct spin spin = {0};
    size_t next = 0;
    uint64_t before = graph->threads[thread].start_ns;
    vector_for_each (row, &life->cpu) {
        const struct sample *sample = sample_at(graph->store, row->id);
        for (; next < blocked.count && blocked.items[next].start_ns <= row->start_ns; next++) {
            add_blocked_wait(graph, mpi_calls, life, &spin, &blocked.items[next]);
            before = blocked.items[next].end_ns;
        }
        if (!sample->count)
            continue;
        uint64_t time = GREATER(row->start_ns, before), halfway = before + (time - before) / 2;
        before = time;
        if (!graph->spins[sample->stack] || mpi_calls[sample->stack] != mpi_calls[spin.wait.stack])
            close_spin(life, &spin, halfway);
        if (!graph->spins[sample->stack])
            continue;
        if (!spin.is_open)
            spin.wait = (struct graph_wait){.start_ns = halfway, .thread = thread};
        if (!spin.has_blocked) {
            spin.wait.stack = sample->stack;
            spin.wait.measure = sample->measure;
        }
        spin.wait.end_ns = time;
        spin.wait.spins = spin.is_open = spin.ends_in_sample = true;
        spin.samples++;
    }
    for (; next < blocked.count; next++)
        add_blocked_wait(graph, mpi_calls, life, &spin, &blocked.items[next]);
    close_spin(life, &spin, before);
}

/* What is left of a span's states, for each nanosecond of it that is in no long wait. */
struct state_rates {
    double running, runnable;
};

static struct state_rates rates_of(const struct graph *graph, const struct life *life,
                                   const struct timed_row *row)
{
    const struct graph_wait *waits = life->long_waits.items;
    const struct span *span = span_at(graph->store, row->id);
    double blocked = (double)span_blocked(span);
    for (size_t i = PARTITION_POINT(at, life->long_waits.count, waits[at].end_ns <= row->start_ns);
         blocked > 0 && i < life->long_waits.count && waits[i].start_ns < row->end_ns; i++)
        blocked -=
            (double)overlap_of(waits[i].start_ns, waits[i].end_ns, row->start_ns, row->end_ns);
    double all = (double)span->running_ns + (double)span->runnable_ns + fmax(blocked, 0);
    return all ? (struct state_rates){(double)span->running_ns / all,
                                      (double)span->runnable_ns / all}
               : (struct state_rates){1, 0};
}

struct life_cursor {
    const struct graph *graph;
    const struct life *life;
    thread_id thread;
    uint64_t slice_ns;
    size_t span, rated_span, cpu;
    struct state_rates rates; /* of the span before `rated_span` */
};

struct brief_kinds {
    struct graph_wait items[MOST_BRIEF_KINDS];
    size_t count;
    double all_ns;
};

static void count_brief(struct brief_kinds *kinds, const struct sample *sample)
{
    size_t i = 0;
    while (i < kinds->count &&
           (kinds->items[i].stack != sample->stack || kinds->items[i].measure != sample->measure))
        i++;
    if (i == MOST_BRIEF_KINDS)
        return;
    if (i == kinds->count)
        kinds->items[kinds->count++] =
            (struct graph_wait){.stack = sample->stack, .measure = sample->measure};
    uint64_t weight = LESSER(sample->weight, UINT32_MAX);
    kinds->items[i].waited_ns += weight;
    kinds->all_ns += (double)weight;
}

static void push_brief(const struct life_cursor *at, struct graph_burst *burst,
                       struct graph_wait wait)
{
    if (!wait.waited_ns)
        return;
    wait.start_ns = burst->start_ns;
    wait.end_ns = burst->end_ns;
    wait.is_brief = true;
    wait.thread = at->thread;
    vector_push(&at->graph->threads[at->thread].waits, wait);
    burst->wait_count++;
}

/* Blocked time that no sample is near is the error in the ends of the long waits. */
static void add_brief_waits(const struct life_cursor *at, struct graph_burst *burst,
                            uint64_t blocked_ns)
{
    const struct timed_rows *rows = &at->life->waits;
    struct brief_kinds kinds = {0};
    for (uint64_t reach = at->slice_ns; !kinds.count && reach <= SLICES_SEARCHED * at->slice_ns;
         reach *= SLICES_SEARCHED)
        for (size_t i = PARTITION_POINT(j, rows->count,
                                        rows->items[j].start_ns + reach / 2 < burst->start_ns);
             i < rows->count && rows->items[i].start_ns < burst->end_ns + reach - at->slice_ns; i++)
            count_brief(&kinds, sample_at(at->graph->store, rows->items[i].id));
    uint64_t left = blocked_ns;
    for (size_t i = 0; i < kinds.count && kinds.all_ns; i++) {
        struct graph_wait wait = kinds.items[i];
        wait.waited_ns = (uint64_t)((double)blocked_ns * (double)wait.waited_ns / kinds.all_ns);
        wait.waited_ns = LESSER(wait.waited_ns, left);
        left -= wait.waited_ns;
        push_brief(at, burst, wait);
    }
    burst->running_ns += left;
}

static void add_brief_spins(struct life_cursor *at, struct graph_burst *burst)
{
    const struct timed_rows *rows = &at->life->cpu;
    struct graph_wait wait = {.spins = true};
    double all = 0, spinning = 0;
    for (; at->cpu < rows->count && rows->items[at->cpu].start_ns < burst->end_ns; at->cpu++) {
        const struct sample *sample = sample_at(at->graph->store, rows->items[at->cpu].id);
        if (!sample->count || rows->items[at->cpu].start_ns < burst->start_ns)
            continue;
        all += (double)sample->weight;
        if (at->graph->spins[sample->stack]) {
            spinning += (double)sample->weight;
            wait.stack = sample->stack;
            wait.measure = sample->measure;
        }
    }
    if (!spinning)
        return;
    uint64_t running =
        LESSER((uint64_t)((double)burst->running_ns * spinning / all), burst->running_ns);
    uint64_t runnable =
        LESSER((uint64_t)((double)burst->runnable_ns * spinning / all), burst->runnable_ns);
    burst->running_ns -= running;
    burst->runnable_ns -= runnable;
    wait.waited_ns = running + runnable;
    push_brief(at, burst, wait);
}

static void add_burst(struct life_cursor *at, uint64_t start, uint64_t end)
{
    const struct timed_rows *spans = &at->life->spans;
    struct graph_thread *thread = &at->graph->threads[at->thread];
    double running = 0, runnable = 0;
    uint64_t recorded = 0;
    for (size_t i = at->span; i < spans->count && spans->items[i].start_ns < end; i++) {
        const struct timed_row *span = &spans->items[i];
        if (at->rated_span != i + 1)
            at->rates = rates_of(at->graph, at->life, span);
        at->rated_span = i + 1;
        uint64_t overlap = overlap_of(span->start_ns, span->end_ns, start, end);
        recorded += overlap;
        running += at->rates.running * (double)overlap;
        runnable += at->rates.runnable * (double)overlap;
    }
    struct graph_burst burst = {start, end, .first_wait = (uint32_t)thread->waits.count};
    burst.running_ns = LESSER((uint64_t)llround(running), recorded);
    burst.runnable_ns = LESSER((uint64_t)llround(runnable), recorded - burst.running_ns);
    uint64_t blocked = recorded - burst.running_ns - burst.runnable_ns;
    add_brief_spins(at, &burst);
    if (blocked)
        add_brief_waits(at, &burst, blocked);
    vector_push(&thread->bursts, burst);
}

static void add_bursts(struct life_cursor *at, uint64_t start, uint64_t end)
{
    const struct timed_rows *spans = &at->life->spans;
    while (start < end) {
        while (at->span < spans->count && spans->items[at->span].end_ns <= start)
            at->span++;
        if (at->span == spans->count || spans->items[at->span].start_ns >= end)
            return;
        start = GREATER(start, spans->items[at->span].start_ns);
        uint64_t cut = LESSER((start / at->slice_ns + 1) * at->slice_ns, end);
        add_burst(at, start, cut);
        start = cut;
    }
}

static void lay_out(const struct graph *graph, thread_id id, struct life *life)
{
    struct graph_thread *thread = &graph->threads[id];
    struct life_cursor at = {graph, life, id,
                             .slice_ns = graph->runs[thread_run(graph->store, id)].slice_ns};
    uint64_t reached = thread->start_ns;
    vector_for_each (wait, &life->long_waits) {
        /* It ran between two waits, however briefly, and may have woken another thread then. */
        wait->start_ns = GREATER(wait->start_ns, LESSER(reached + MICROSECOND, wait->end_ns - 1));
        wait->waited_ns = wait->end_ns - wait->start_ns;
        add_bursts(&at, reached, wait->start_ns);
        vector_push(&thread->waits, *wait);
        reached = wait->end_ns;
    }
    add_bursts(&at, reached, thread->end_ns);
    vector_reserve(&thread->samples, life->cpu.count);
    vector_for_each (row, &life->cpu)
        vector_push(&thread->samples, row->id);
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

void graph_divide_lives(struct graph *graph)
{
    AUTO_FREE struct life *lives = xcalloc(graph->thread_count, sizeof *lives);
    AUTO_FREE stack_id *mpi_calls = xcalloc(stack_end(graph->store), sizeof *mpi_calls);
    find_spinning_stacks(graph, ORIGIN_OPENMP, mpi_calls);
    find_spinning_stacks(graph, ORIGIN_MPI, mpi_calls);
    gather_rows(graph, lives);
    double bursts_ns = 0;
    for (thread_id id = 1; id < graph->thread_count; id++) {
        struct life *life = &lives[id];
        sort_rows(&life->spans);
        sort_rows(&life->cpu);
        sort_rows(&life->waits);
        part_spans(&life->spans);
        find_long_waits(graph, id, life);
        add_long_spins(graph, mpi_calls, id, life);
        bursts_ns += (double)(graph->threads[id].end_ns - graph->threads[id].start_ns);
        vector_for_each (wait, &life->long_waits)
            bursts_ns -= (double)(wait->end_ns - wait->start_ns);
    }
    for (run_id id = 1; id < run_end(graph->store); id++)
        graph->runs[id].slice_ns = (uint64_t)fmax(
            PERIODS_A_SLICE * (double)GREATER(graph->runs[id].period_ns, MILLISECOND),
            fmin(bursts_ns / MOST_SLICES, 0x1p56));
    for (thread_id id = 1; id < graph->thread_count; id++) {
        struct life *life = &lives[id];
        if (graph->threads[id].end_ns)
            lay_out(graph, id, life);
        vector_free(&life->spans);
        vector_free(&life->cpu);
        vector_free(&life->waits);
        vector_free(&life->long_waits);
    }
}
