#include "analysis/waits/stalls/returns.h"

#include "base/clock.h"
#include "base/search.h"
#include "base/sort.h"

/* The recorder gives waits of under a millisecond one row for each 16 ms. */
#define BRIEF_WAIT MILLISECOND
#define BRIEF_ROW_WIDTH (16 * MILLISECOND)
/* A longer span is in one state throughout, but for moments that it does not place. */
#define LONGEST_MIXED_SPAN (3 * MILLISECOND)

static int compare_intervals(const void *left, const void *right, void *context)
{
    (void)context;
    const struct loop_interval *a = left, *b = right;
    return COMPARE(a->start_ns, b->start_ns);
}

uint64_t sample_moment(const struct store *store, const struct sample *sample)
{
    return sample->time_ns + (measure_at(store, sample->measure)->wait ? sample->weight / 2 : 0);
}

static int compare_samples(const void *left, const void *right, void *store)
{
    const struct sample *const *a = left, *const *b = right;
    return COMPARE(sample_moment(store, *a), sample_moment(store, *b));
}

static int compare_spans(const void *left, const void *right, void *context)
{
    (void)context;
    const struct span *const *a = left, *const *b = right;
    return COMPARE((*a)->start_ns, (*b)->start_ns);
}

static void join_intervals(struct intervals *intervals)
{
    vector_sort_nearly_ordered(intervals, compare_intervals, NULL);
    size_t kept = 0;
    vector_for_each (interval, intervals) {
        struct loop_interval *last = kept ? &intervals->items[kept - 1] : NULL;
        if (last && interval->start_ns <= last->end_ns)
            last->end_ns = GREATER(last->end_ns, interval->end_ns);
        else
            intervals->items[kept++] = *interval;
    }
    intervals->count = kept;
}

static uint64_t overlap(const struct intervals *intervals, uint64_t start_ns, uint64_t end_ns)
{
    uint64_t sum = 0;
    const struct loop_interval *items = intervals->items;
    for (size_t at = PARTITION_POINT(i, intervals->count, items[i].end_ns <= start_ns);
         at < intervals->count && items[at].start_ns < end_ns; at++)
        sum += LESSER(items[at].end_ns, end_ns) - GREATER(items[at].start_ns, start_ns);
    return sum;
}

static void add_outside(struct intervals *to, const struct intervals *holes, uint64_t start_ns,
                        uint64_t end_ns)
{
    for (size_t at = PARTITION_POINT(i, holes->count, holes->items[i].end_ns <= start_ns);
         start_ns < end_ns; at++) {
        uint64_t until = at < holes->count ? LESSER(holes->items[at].start_ns, end_ns) : end_ns;
        if (start_ns + BRIEF_WAIT / 2 < until)
            vector_push(to, (struct loop_interval){start_ns, .end_ns = until});
        start_ns = at < holes->count ? holes->items[at].end_ns : end_ns;
    }
}

static void add_sample(const struct idleness *idleness, struct loop_returns *returns,
                       const struct sample *sample, metric_id cpu)
{
    const struct measure *measure = measure_at(idleness->store, sample->measure);
    struct loop_interval interval = {sample->time_ns, .end_ns = sample->time_ns + sample->weight};
    if (measure->metric == cpu && sample->count)
        vector_push(&returns->samples, sample);
    if (!measure->wait || measure->wait == WAIT_RUNNABLE || measure->wait == WAIT_UNKNOWN)
        return;
    const struct wait_site *site = wait_site_of(&idleness->sites, sample);
    /* A build tool waits for its children in its loop or, when it has no other events, directly. */
    bool supervises = measure->wait == WAIT_CHILD && !idleness->homes[sample->thread].serves;
    if (measure->wait == WAIT_STOPPED) {
        vector_push(&returns->stopped, interval);
        vector_push(&returns->elsewhere, interval);
    } else if (wait_is_at_home(idleness, sample) || site->in_scheduler || supervises ||
               (site->way && site->path == idleness->homes[sample->thread].site->path)) {
        vector_push(&returns->at_home, interval);
    } else {
        vector_push(&returns->samples, sample);
        vector_push(&returns->elsewhere, interval);
    }
}

/* The spans place each wait, and the samples only say what it was for. A row of brief waits is as
 * long as their sum, so it does not show where they lie. */
static void list_blocks(struct loop_returns *returns, struct intervals *blocks)
{
    AUTO(vector_free) struct intervals home = {0}, other = {0};
    vector_for_each (wait, &returns->at_home) {
        bool is_brief = wait->end_ns - wait->start_ns < BRIEF_ROW_WIDTH;
        vector_push(blocks,
                    (struct loop_interval){wait->start_ns,
                                           .end_ns = is_brief ? wait->start_ns + 1 : wait->end_ns});
        vector_push(&home, (struct loop_interval){wait->start_ns,
                                                  .end_ns = wait->start_ns + BRIEF_ROW_WIDTH});
    }
    vector_for_each (wait, &returns->elsewhere)
        vector_push(&other, (struct loop_interval){
                                wait->start_ns,
                                .end_ns = GREATER(wait->end_ns, wait->start_ns + BRIEF_ROW_WIDTH)});
    join_intervals(&home);
    join_intervals(&other);
    bool was_home = false;
    vector_for_each (item, &returns->spans) {
        const struct span *span = *item;
        uint64_t start = span->start_ns, end = start + span->length_ns;
        uint64_t blocked =
            span->length_ns - LESSER(span->running_ns + span->runnable_ns, span->length_ns);
        /* Once woken, it is in its wait until it gets a core. */
        bool wakes = was_home && 2 * span->runnable_ns > span->length_ns;
        if (span->length_ns > LONGEST_MIXED_SPAN && 2 * blocked > span->length_ns) {
            add_outside(blocks, &returns->elsewhere, start, end);
            was_home = blocks->count && vector_last(blocks)->end_ns == end;
            continue;
        }
        was_home = blocked && span->length_ns <= LONGEST_MIXED_SPAN &&
                   2 * overlap(&returns->elsewhere, start, end) < blocked + (end - start) / 2 &&
                   (overlap(&home, start, end) || !overlap(&other, start, end));
        returns->brief_turns += was_home;
        if (was_home || wakes)
            vector_push(blocks, (struct loop_interval){start, .end_ns = end});
    }
}

/* What comes before the first wait and after the last is starting and ending, unless the loop was
 * running already, or runs on. */
static void list_stretches(const struct store *store, thread_id id, struct loop_returns *returns)
{
    AUTO(vector_free) struct intervals blocks = {0};
    join_intervals(&returns->at_home);
    join_intervals(&returns->elsewhere);
    join_intervals(&returns->stopped);
    if (!returns->at_home.count)
        return;
    const struct run *run = run_at(store, thread_run(store, id));
    returns->is_exact = !strcmp(text_at(store, run->source), "perf");
    if (returns->is_exact)
        list_blocks(returns, &blocks);
    else
        vector_for_each (wait, &returns->at_home)
            vector_push(&blocks, *wait);
    join_intervals(&blocks);
    const struct thread *thread = thread_at(store, id);
    uint64_t first = returns->at_home.items->start_ns,
             last = vector_last(&returns->at_home)->end_ns;
    bool runs_on = !run->has_exit_status && !thread->end_ns && returns->spans.count;
    uint64_t end = last;
    if (runs_on) {
        const struct span *span = *vector_last(&returns->spans);
        end = GREATER(last, span->start_ns + span->length_ns);
    }
    vector_for_each (block, &blocks) {
        bool is_last = block == vector_last(&blocks);
        struct loop_interval stretch = {block->end_ns, is_last ? end : block[1].start_ns, is_last};
        if (stretch.start_ns >= first && stretch.start_ns < stretch.end_ns && stretch.end_ns <= end)
            vector_push(&returns->stretches, stretch);
    }
    size_t waits = GREATER(returns->brief_turns, returns->at_home.count);
    returns->brief_turns = waits - LESSER(waits, returns->stretches.count + 1);
    returns->life_ns = (double)(end - first);
    size_t kept = 0;
    vector_for_each (sample, &returns->samples)
        if ((*sample)->time_ns >= first && (*sample)->time_ns < end)
            returns->samples.items[kept++] = *sample;
    returns->samples.count = kept;
}

/* While a recording is paused there are no spans, and nothing is known of the loop. */
static void drop_unrecorded(struct loop_returns *returns)
{
    AUTO(vector_free) struct intervals recorded = {0};
    vector_for_each (span, &returns->spans)
        vector_push(&recorded,
                    (struct loop_interval){(*span)->start_ns,
                                           .end_ns = (*span)->start_ns + (*span)->length_ns});
    join_intervals(&recorded);
    size_t kept = 0;
    vector_for_each (stretch, &returns->stretches)
        if (!recorded.count || overlap(&recorded, stretch->start_ns, stretch->end_ns) + BRIEF_WAIT >
                                   stretch->end_ns - stretch->start_ns)
            returns->stretches.items[kept++] = *stretch;
    returns->stretches.count = kept;
}

void returns_find(const struct idleness *idleness, struct loop_returns **returns)
{
    const struct store *store = idleness->store;
    metric_id cpu = metric_find(store, METRIC_CPU);
    table_for_each (sample, sample, store)
        if (returns[sample->thread])
            add_sample(idleness, returns[sample->thread], sample, cpu);
    table_for_each (span, span, store)
        if (returns[span->thread] && span->length_ns)
            vector_push(&returns[span->thread]->spans, span);
    for (thread_id id = 1; id < thread_end(store); id++) {
        if (!returns[id])
            continue;
        vector_sort_nearly_ordered(&returns[id]->samples, compare_samples, store);
        vector_sort_nearly_ordered(&returns[id]->spans, compare_spans, NULL);
        list_stretches(store, id, returns[id]);
        drop_unrecorded(returns[id]);
    }
}

void returns_free(struct loop_returns *returns)
{
    vector_free(&returns->stretches);
    vector_free(&returns->samples);
    vector_free(&returns->spans);
    vector_free(&returns->at_home);
    vector_free(&returns->elsewhere);
    vector_free(&returns->stopped);
    free(returns);
}

struct time_off returns_time_off(const struct loop_returns *returns, uint64_t start_ns,
                                 uint64_t length_ns)
{
    uint64_t end_ns = start_ns + length_ns;
    struct time_off off = {(double)overlap(&returns->stopped, start_ns, end_ns),
                           -(double)overlap(&returns->elsewhere, start_ns, end_ns)};
    const struct span *const *spans = returns->spans.items;
    for (size_t at = PARTITION_POINT(i, returns->spans.count,
                                     spans[i]->start_ns + spans[i]->length_ns <= start_ns);
         at < returns->spans.count && spans[at]->start_ns < end_ns; at++) {
        const struct span *span = spans[at];
        uint64_t shared =
            LESSER(span->start_ns + span->length_ns, end_ns) - GREATER(span->start_ns, start_ns);
        double part = (double)shared / (double)span->length_ns;
        off.kept_off_ns += part * (double)span->runnable_ns;
        off.unseen_ns +=
            (double)shared - part * ((double)span->running_ns + (double)span->runnable_ns);
    }
    off.kept_off_ns = LESSER(off.kept_off_ns, (double)length_ns);
    return off;
}
