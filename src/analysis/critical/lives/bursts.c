/* Fills the time between a thread's long waits with bursts, and these with its brief waits. */
#include "analysis/critical/lives/life.h"

#include "base/clock.h"
#include "base/search.h"

#include <math.h>

enum {
    MOST_BRIEF_KINDS = 8,
    FEWEST_SAMPLES =
        8, /* that tell how much a burst spins; with fewer, those around it count too */
    SLICES_SEARCHED = 4, /* for a sample of brief waits, where a burst has none */
};

/* What is left of a span's states, for each nanosecond of it that is in no long wait. */
struct state_rates {
    double running, runnable;
};

static struct state_rates rates_of(const struct graph *graph, const struct thread_life *life,
                                   const struct timed_row *row, size_t *first_wait)
{
    const struct graph_wait *waits = life->long_waits.items;
    const struct span *span = span_at(graph->store, row->id);
    double blocked = (double)span_blocked(span);
    while (*first_wait < life->long_waits.count && waits[*first_wait].end_ns <= row->start_ns)
        ++*first_wait;
    for (size_t i = *first_wait;
         blocked > 0 && i < life->long_waits.count && waits[i].start_ns < row->end_ns; i++)
        blocked -=
            (double)overlap_of(waits[i].start_ns, waits[i].end_ns, row->start_ns, row->end_ns);
    double all = (double)span->running_ns + (double)span->runnable_ns + GREATER(blocked, 0);
    return all ? (struct state_rates){(double)span->running_ns / all,
                                      (double)span->runnable_ns / all}
               : (struct state_rates){1, 0};
}

struct life_cursor {
    const struct graph *graph;
    const struct thread_life *life;
    thread_id thread;
    uint64_t slice_ns;
    uint64_t awake_from_ns, awake_to_ns; /* between two long waits */
    size_t span, rated_span, cpu, long_wait;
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
            count_brief(&kinds, timed_sample(at->graph->store, rows, i));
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

static uint64_t sample_time(const struct life_cursor *at, size_t index)
{
    const struct graph_thread *own = &at->graph->threads[at->thread];
    return life_time(own, at->life, cpu_sample(at->graph->store, own, index)->time_ns);
}

static void add_brief_spins(struct life_cursor *at, struct graph_burst *burst)
{
    const struct graph_thread *own = &at->graph->threads[at->thread];
    struct graph_wait wait = {.spins = true};
    double all = 0, spinning = 0;
    while (at->cpu < own->samples.count && sample_time(at, at->cpu) < burst->start_ns)
        at->cpu++;
    size_t first = at->cpu, end = first;
    while (end < own->samples.count && sample_time(at, end) < burst->end_ns)
        end++;
    for (size_t more = 0; burst->end_ns - burst->start_ns > at->slice_ns / 2 &&
                          end - first < FEWEST_SAMPLES && more < FEWEST_SAMPLES;
         more++) {
        first -= first && sample_time(at, first - 1) >= at->awake_from_ns;
        end += end < own->samples.count && sample_time(at, end) < at->awake_to_ns;
    }
    for (size_t i = first; i < end; i++) {
        const struct sample *sample = cpu_sample(at->graph->store, own, i);
        if (!sample->count)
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
        __builtin_prefetch(
            span_at(at->graph->store, spans->items[LESSER(i + 24, spans->count - 1)].id));
        if (at->rated_span != i + 1)
            at->rates = rates_of(at->graph, at->life, span, &at->long_wait);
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
    if (at->life->fewest_spins)
        add_brief_spins(at, &burst);
    if (blocked >= MICROSECOND)
        add_brief_waits(at, &burst, blocked);
    else
        burst.running_ns += blocked;
    vector_push(&thread->bursts, burst);
}

static void add_bursts(struct life_cursor *at, uint64_t start, uint64_t end)
{
    const struct timed_rows *spans = &at->life->spans;
    at->awake_from_ns = start;
    at->awake_to_ns = end;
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

void life_lay_out(const struct graph *graph, thread_id id, struct thread_life *life)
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
}
