#include "analysis/threads/timeline.h"

#include "analysis/threads/critical_parts.h"
#include "analysis/threads/lifetimes.h"
#include "base/clock.h"
#include "base/search.h"
#include "base/system/parallel.h"
#include "query/cache.h"
#include "query/memo.h"
#include "query/wait_list.h"
#include "store/profile/profile.h"
#include "store/tables/page/part.h"
#include "store/tables/waits/span.h"

#include <math.h>

/* A level is a number of threads, such as those at work. Levels are added in fixed point, so that
 * they return to exactly zero. */
#define ONE 0x1p30
/* Without spans, the samples of this long an interval estimate its level. */
#define BIN_NS (20 * MILLISECOND)

struct thread_level {
    int64_t working, recorded;
    int64_t claims; /* the sum of wait_claim() over the waits */
    int64_t runnable;
};

/* What each of a thread's samples would otherwise work out again. */
struct timeline_thread {
    run_id run;
    bool is_counted;
    double least_claim; /* see wait_claim() */
};

struct level_change {
    uint64_t time_ns;
    run_id run;
    struct thread_level by;
};

/* Beyond so many spans and waits, levels are averaged over this many equal grains of time. */
enum {
    MOST_CHANGES = 1 << 17,
    GRAINS = 1 << 17,
};

struct level_changes {
    struct VECTOR(struct level_change) list;
    uint64_t grain_ns;    /* 0: each change is listed at its own time */
    size_t *first_of_run; /* with grains: where each run's changes begin, and the last one's end */
};

static void changes_free(struct level_changes *changes)
{
    vector_free(&changes->list);
    free(changes->first_of_run);
}

/* The interval of a thread's life that ends in one of its samples. */
struct sample_interval {
    uint64_t start_ns, end_ns;
};

struct sample_intervals VECTOR(struct sample_interval);

static struct thread_level level_times(struct thread_level level, double part)
{
    return (struct thread_level){(int64_t)(part * (double)level.working), level.recorded,
                                 (int64_t)(part * (double)level.claims),
                                 (int64_t)(part * (double)level.runnable)};
}

static void level_add(struct thread_level *level, struct thread_level by, int64_t sign)
{
    level->working += sign * by.working;
    level->recorded += sign * by.recorded;
    level->claims += sign * by.claims;
    level->runnable += sign * by.runnable;
}

static inline void add_to_grains(struct level_changes *changes, run_id run, uint64_t first,
                                 uint64_t end, struct thread_level level)
{
    struct level_change *grains = &changes->list.items[changes->first_of_run[run]];
    size_t last = changes->first_of_run[run + 1] - changes->first_of_run[run] - 1;
    level_add(&grains[LESSER(first, last)].by, level, 1);
    level_add(&grains[LESSER(end, last)].by, level, -1);
}

/* Inlined, so that each caller pays only for the parts of a level that it sets. */
__attribute__((always_inline)) static inline void add_level(struct level_changes *changes,
                                                            run_id run, uint64_t start,
                                                            uint64_t length,
                                                            struct thread_level level)
{
    uint64_t grain = changes->grain_ns, end = start + length;
    if (end <= start)
        return;
    if (!grain) {
        vector_push(&changes->list, (struct level_change){start, run, level});
        vector_push(&changes->list, (struct level_change){.time_ns = end, .run = run});
        level_add(&vector_last(&changes->list)->by, level, -1);
        return;
    }
    uint64_t first = start / grain, in_first = LESSER(length, grain - (start - first * grain));
    add_to_grains(changes, run, first, first + 1,
                  level_times(level, (double)in_first / (double)grain));
    if (in_first == length)
        return;
    uint64_t last = (end - 1) / grain;
    add_to_grains(changes, run, first + 1, last, level);
    add_to_grains(changes, run, last, last + 1,
                  level_times(level, (double)(end - last * grain) / (double)grain));
}

/* A part, which is not negative. */
static int64_t fixed_point(double part)
{
    return (int64_t)(ONE * part + 0.5);
}

static void choose_grain(const struct timeline *timeline, const struct wait_list *waits,
                         struct level_changes *changes)
{
    const struct store *store = timeline->store;
    size_t events = span_end(store) == 1 ? sample_end(store) : span_end(store);
    for (size_t i = 0; i < waits->count && span_end(store) > 1 && events < MOST_CHANGES; i++)
        events += measure_at(store, sample_at(store, waits->items[i])->measure)->wait != WAIT_NONE;
    double all_ns = 0;
    table_for_each (run, run, store)
        all_ns += run->wall_ns ? (double)run->wall_ns : NAN;
    if (events < MOST_CHANGES || !(all_ns < 0x1p63))
        return;
    changes->grain_ns = (uint64_t)(all_ns / GRAINS) + 1;
    changes->first_of_run = xcalloc((size_t)run_end(store) + 1, sizeof(size_t));
    for (run_id run = 0; run < run_end(store); run++) {
        for (uint64_t at = 0; at <= run_at(store, run)->wall_ns / changes->grain_ns + 1; at++)
            vector_push(&changes->list,
                        (struct level_change){.time_ns = at * changes->grain_ns, .run = run});
        changes->first_of_run[run + 1] = changes->list.count;
    }
}

static metric_id metric_of(const struct timeline *timeline, const struct sample *sample)
{
    return measure_at(timeline->store, sample->measure)->metric;
}

static bool in_openmp(const struct timeline *timeline, const struct sample *sample)
{
    return timeline->openmp && timeline->openmp[sample->stack].inside;
}

static bool is_spinning(const struct timeline *timeline, const struct sample *sample)
{
    return in_openmp(timeline, sample) || (timeline->mpi && timeline->mpi[sample->stack].entry);
}

enum futex_use {
    USE_NOT_YET_KNOWN,
    USE_OTHER,

    USE_LOCK,
};

/* By the name of the library function that the program called. */
static enum futex_use futex_use(const struct timeline *timeline, stack_id stack)
{
    const struct store *store = timeline->store;
    if (timeline->futex_uses[stack] == USE_NOT_YET_KNOWN) {
        const char *callee = function_name(store, stack_program_call(store, stack).callee);
        bool locks = strstr(callee, "lock") && !strstr(callee, "block");
        timeline->futex_uses[stack] = locks ? USE_LOCK : USE_OTHER;
    }
    return timeline->futex_uses[stack];
}

bool timeline_wait_delays(const struct timeline *timeline, const struct sample *sample)
{
    const struct thread *thread = thread_at(timeline->store, sample->thread);
    enum wait_kind kind = measure_at(timeline->store, sample->measure)->wait;
    if (kind != WAIT_LOCK)
        return kind == WAIT_RUNNABLE || kind == WAIT_FILE || kind == WAIT_PAGE_FAULT;
    /* A pool may park its threads on a bare futex, which looks like a lock. */
    return futex_use(timeline, sample->stack) == USE_LOCK ||
           (!in_openmp(timeline, sample) &&
            (double)thread->running_ns > 0.01 * thread_life_ns(thread));
}

/* A wait's weight in sharing a time in which no thread works. The path may have missed that time,
 * or there may be none; then a busy thread counts for more than one that hardly ever runs. */
static inline double wait_claim(const struct timeline *timeline, const struct sample *sample)
{
    if (measure_at(timeline->store, sample->measure)->wait == WAIT_RUNNABLE)
        return in_openmp(timeline, sample) ? 0.01 : 2;
    return timeline_critical_part(timeline, sample) + timeline->threads[sample->thread].least_claim;
}

static struct timeline_thread *describe_threads(const struct store *store, const struct query *only)
{
    struct timeline_thread *threads = xcalloc(thread_end(store), sizeof *threads);
    /* A part has no path to give the waits their weight. */
    double scale = store_is_part(store) ? 0.5 : 0.001;
    for (thread_id id = 1; id < thread_end(store); id++) {
        const struct thread *thread = thread_at(store, id);
        double busy = (double)thread->running_ns / fmax(thread_life_ns(thread), 1);
        threads[id] =
            (struct timeline_thread){thread_run(store, id), !only || query_keeps_thread(only, id),
                                     ((thread_is_main(store, thread) ? 1 : 0.01) + busy) * scale};
    }
    return threads;
}

/* `spins` is by thread, and each is in order of time. */
static void find_spins(const struct timeline *timeline, struct sample_intervals *spins)
{
    AUTO_FREE uint64_t *last_ns = xcalloc(thread_end(timeline->store), sizeof *last_ns);
    table_for_each (sample, sample, timeline->store) {
        /* The few samples that were saved late are of the kernel, and interrupt no spin. */
        if (!sample->count || metric_of(timeline, sample) != timeline->cpu ||
            sample->time_ns < last_ns[sample->thread])
            continue;
        if (is_spinning(timeline, sample))
            vector_push(&spins[sample->thread],
                        (struct sample_interval){last_ns[sample->thread], sample->time_ns});
        last_ns[sample->thread] = sample->time_ns;
    }
}

static void add_span(struct level_changes *changes, run_id run, const struct span *span,
                     const struct sample_intervals *spins)
{
    int64_t working =
        fixed_point((double)LESSER(span->running_ns, span->length_ns) / (double)span->length_ns);
    int64_t runnable =
        fixed_point((double)LESSER(span->runnable_ns, span->length_ns) / (double)span->length_ns);
    add_level(changes, run, span->start_ns, span->length_ns,
              (struct thread_level){working, 1, 0, runnable});

    size_t count = working ? spins->count : 0;
    for (size_t low = PARTITION_POINT(i, count, spins->items[i].end_ns <= span->start_ns);
         low < count; low++) {
        uint64_t start = GREATER(spins->items[low].start_ns, span->start_ns);
        uint64_t end = LESSER(spins->items[low].end_ns, span->start_ns + span->length_ns);
        if (end < start)
            break;
        add_level(changes, run, start, end - start, (struct thread_level){.working = -working});
    }
}

/* Where a run has no spans, its samples estimate them. */
static void add_estimates(const struct timeline *timeline, const bool *has_spans,
                          struct level_changes *changes)
{
    const struct store *store = timeline->store;
    table_for_each (sample, sample, store) {
        run_id run = timeline->threads[sample->thread].run;
        if (has_spans[run] || !sample->count || metric_of(timeline, sample) != timeline->cpu ||
            !run_at(store, run)->has_times || !timeline->threads[sample->thread].is_counted)
            continue;
        double share = is_spinning(timeline, sample) ? 0 : (double)sample->weight / BIN_NS;
        add_level(changes, run, sample->time_ns / BIN_NS * BIN_NS, BIN_NS,
                  (struct thread_level){fixed_point(fmin(share, 1)), 1, 0, 0});
    }
}

static void gather_work(const struct timeline *timeline, struct level_changes *changes)
{
    const struct store *store = timeline->store;
    AUTO_FREE bool *has_spans = xcalloc(run_end(store), sizeof *has_spans);
    AUTO_FREE struct sample_intervals *spins = xcalloc(thread_end(store), sizeof *spins);
    if (timeline->openmp || timeline->mpi)
        find_spins(timeline, spins);
    table_for_each (span, span, store) {
        run_id run = timeline->threads[span->thread].run;
        has_spans[run] = true;
        if (span->length_ns && timeline->threads[span->thread].is_counted)
            add_span(changes, run, span, &spins[span->thread]);
    }
    for (thread_id id = 1; id < thread_end(store); id++)
        vector_free(&spins[id]);
    if (memchr(has_spans + 1, false, run_end(store) - 1))
        add_estimates(timeline, has_spans, changes);
}

static void gather_claims(const struct timeline *timeline, const struct wait_list *waits,
                          bool for_core, struct level_changes *changes)
{
    vector_for_each (id, waits) {
        const struct sample *sample = sample_at(timeline->store, *id);
        const struct timeline_thread *thread = &timeline->threads[sample->thread];
        if ((measure_at(timeline->store, sample->measure)->wait == WAIT_RUNNABLE) == for_core &&
            metric_of(timeline, sample) == timeline->wait && thread->is_counted &&
            run_at(timeline->store, thread->run)->has_times)
            add_level(changes, thread->run, sample->time_ns, sample->weight,
                      (struct thread_level){.claims = fixed_point(wait_claim(timeline, sample))});
    }
}

static int compare_changes(const void *left, const void *right)
{
    const struct level_change *a = left, *b = right;
    return a->run != b->run ? COMPARE(a->run, b->run) : COMPARE(a->time_ns, b->time_ns);
}

static void add_step(struct timeline *timeline, const struct level_change *at,
                     struct thread_level level)
{
    struct timeline_step step = {
        at->time_ns, at->run, level.recorded > 0, fmax((double)level.working / ONE, 0), 0, 0};
    /* Short waits for a core share a span and need not have a sample at this very moment. Their
     * stall must not fall to an idle thread's wait for that. */
    if (level.claims > 0)
        step.stall_rate =
            fmax(1 - step.working, 0) / ((double)GREATER(level.claims, level.runnable) / ONE);
    if (timeline->steps.count && vector_last(&timeline->steps)->run == at->run) {
        const struct timeline_step *last = vector_last(&timeline->steps);
        step.stall_sum = last->stall_sum + last->stall_rate * (double)(at->time_ns - last->time_ns);
    }
    vector_push(&timeline->steps, step);
}

struct timeline_builder {
    struct timeline *timeline;
    const struct wait_list *waits;
    struct level_changes *changes;
};

/* The levels of work, and of waiting for a core, do not depend on the path. */
static void follow_path_or_work(void *context, size_t task)
{
    struct timeline_builder *builder = context;
    if (task) {
        gather_work(builder->timeline, builder->changes);
        gather_claims(builder->timeline, builder->waits, true, builder->changes);
    } else if (builder->timeline->graph.jobs.count) {
        builder->timeline->critical_parts = critical_parts_find(builder->timeline, builder->waits);
    }
}

static void build(struct timeline *timeline, const struct store *store,
                  const struct wait_list *waits, bool with_graph, const struct query *only)
{
    *timeline = (struct timeline){
        .store = store,
        .openmp = runtime_places(store, ORIGIN_OPENMP),
        .threads = describe_threads(store, only),
        .mpi = only ? runtime_places(store, ORIGIN_MPI) : NULL,
        .futex_uses = xcalloc(stack_end(store), 1),
        .cpu = metric_find(store, METRIC_CPU),
        .wait = metric_find(store, METRIC_WAIT),
    };
    if (with_graph)
        graph_build(&timeline->graph, store);
    AUTO(changes_free) struct level_changes changes = {0};
    choose_grain(timeline, waits, &changes);
    parallel_for(2, span_end(store), follow_path_or_work,
                 &(struct timeline_builder){timeline, waits, &changes});
    gather_claims(timeline, waits, false, &changes);
    if (!changes.grain_ns)
        vector_sort(&changes.list, compare_changes);

    struct thread_level level = {0};
    vector_for_each (change, &changes.list) {
        level_add(&level, change->by, 1);
        if (change == vector_last(&changes.list) || compare_changes(change, change + 1))
            add_step(timeline, change, level);
    }
    timeline->grain_ns = changes.grain_ns;
    timeline->first_of_run = TAKE(changes.first_of_run);
}

void timeline_build(struct timeline *timeline, const struct store *store)
{
    AUTO(vector_free) struct wait_list waits;
    wait_list_find(&waits, store);
    build(timeline, store, &waits, true, NULL);
}

void timeline_build_selected(struct timeline *timeline, const struct query *query)
{
    build(timeline, query->store, query_wait_list(query), false, query);
}

/* By whether it is a service's. Each is built on first use, and has no store until then. */
struct timeline_pair {
    struct timeline of[2];
};

static void release(void *value)
{
    AUTO_FREE struct timeline_pair *pair = value;
    timeline_free(&pair->of[false]);
    timeline_free(&pair->of[true]);
}

const struct timeline *query_timeline(const struct query *query, bool is_service)
{
    void **place = memo_place(query->store, "timelines", 0) ?: query_place(query, release);
    struct timeline_pair *pair = *place = *place ?: xcalloc(1, sizeof *pair);
    if (!pair->of[is_service].store)
        build(&pair->of[is_service], query->store, query_wait_list(query), !is_service, NULL);
    return &pair->of[is_service];
}

void timeline_free(struct timeline *timeline)
{
    vector_free(&timeline->steps);
    free(timeline->first_of_run);
    free(timeline->openmp);
    free(timeline->mpi);
    free(timeline->futex_uses);
    free(timeline->threads);
    free(timeline->critical_parts);
    graph_free(&timeline->graph);
    *timeline = (struct timeline){0};
}

static inline const struct timeline_step *step_at(const struct timeline *timeline, run_id run,
                                                  uint64_t time_ns)
{
    static const struct timeline_step none;
    if (timeline->grain_ns) {
        size_t first = timeline->first_of_run[run], end = timeline->first_of_run[run + 1];
        return &timeline->steps
                    .items[first + LESSER(time_ns / timeline->grain_ns, end - first - 1)];
    }
    const struct timeline_step *steps = timeline->steps.items;
    size_t after =
        PARTITION_POINT(i, timeline->steps.count,
                        steps[i].run < run || (steps[i].run == run && steps[i].time_ns <= time_ns));
    return after && steps[after - 1].run == run ? &steps[after - 1] : &none;
}

static inline double stall_until(const struct timeline *timeline, run_id run, uint64_t time_ns)
{
    const struct timeline_step *step = step_at(timeline, run, time_ns);
    return step->stall_sum + step->stall_rate * (double)(time_ns - step->time_ns);
}

/* How many threads worked when a sample was taken. */
static double timeline_working(const struct timeline *timeline, const struct sample *sample)
{
    /* Just before it: the interval that a sample speaks for ends with it. */
    uint64_t time_ns = sample->time_ns - (sample->time_ns > 0);
    return step_at(timeline, timeline->threads[sample->thread].run, time_ns)->working;
}

double timeline_elapsed(const struct timeline *timeline, const struct sample *sample)
{
    metric_id metric = metric_of(timeline, sample);
    if (metric == timeline->wait) {
        run_id run = timeline->threads[sample->thread].run;
        double stall = stall_until(timeline, run, sample->time_ns + sample->weight) -
                       stall_until(timeline, run, sample->time_ns);
        return stall > 0 ? LESSER(stall * wait_claim(timeline, sample), (double)sample->weight) : 0;
    }
    if (metric != timeline->cpu || in_openmp(timeline, sample))
        return 0;
    return (double)sample->weight / fmax(timeline_working(timeline, sample), 1);
}
