/* Divides the critical path among stacks.
 *
 * A wait on the path has its stack. For running, and for waiting for a core, the path gives only a
 * thread and an interval. The samples that fall in those are a fair draw from them, so they are
 * scaled to the path's time. Threads with too little time on the path for that are pooled. */
#include "analysis/critical/parts.h"

#include "base/search.h"
#include "base/system/parallel.h"

#include <math.h>

enum {
    FEWEST_PERIODS = 6,
    MOST_RANGES = 4, /* of the samples, which are gone through side by side */
};

/* A sample may be made to stand for this many times its own weight, and for two periods more. */
#define MOST_SCALE 1.5

enum work_state {
    WORK_RUNNING,
    WORK_RUNNABLE,
    WORK_STATES,
};

struct work_sum {
    double path_ns, sampled_ns;
    double scale; /* for its samples */
    double rest;  /* the part of its time that they leave */
};

struct thread_work {
    struct VECTOR(const struct path_step *) steps;
    const struct path_step *longest;
    uint64_t offset_ns;
    size_t found[WORK_STATES]; /* the last results of first_step_until() */
    struct work_sum sums[WORK_STATES];
};

struct path_sharing {
    const struct graph *graph;
    struct thread_work *threads; /* 0 is the pool */
    struct path_shares *shares;
    float *parts; /* by sample, in place of their shares; or NULL */
    measure_id measures[WORK_STATES];
    sample_id first, end;
};

static enum work_state state_of(const struct store *store, const struct sample *sample)
{
    return measure_at(store, sample->measure)->wait == WAIT_RUNNABLE ? WORK_RUNNABLE : WORK_RUNNING;
}

/* The index of the first step that lasts until that time. Most samples follow the one before. */
static size_t first_step_until(struct thread_work *work, enum work_state state, uint64_t time_ns)
{
    const struct path_step *const *steps = work->steps.items;
    size_t *found = &work->found[state];
    *found += *found < work->steps.count && steps[*found]->end_ns < time_ns;
    if ((*found && steps[*found - 1]->end_ns >= time_ns) ||
        (*found < work->steps.count && steps[*found]->end_ns < time_ns))
        *found = PARTITION_POINT(i, work->steps.count, steps[i]->end_ns < time_ns);
    return *found;
}

static double part_on_path(const struct path_sharing *sharing, const struct sample *sample,
                           enum work_state state, uint32_t *stretch)
{
    const struct graph *graph = sharing->graph;
    struct thread_work *work = &sharing->threads[sample->thread];
    *stretch = work->longest->stretch;
    /* Time that was counted and not sampled may be from anywhere in the thread's life. */
    if (state == WORK_RUNNING && !sample->count) {
        double all = (double)thread_at(graph->store, sample->thread)->running_ns;
        return work->sums[state].path_ns / fmax(all, fmax(work->sums[state].path_ns, 1));
    }
    uint64_t time =
        work->offset_ns + sample->time_ns + (state == WORK_RUNNABLE ? sample->weight / 2 : 0);
    double part = 0;
    for (size_t i = first_step_until(work, state, time);
         i < work->steps.count && work->steps.items[i]->start_ns < time; i++) {
        const struct path_step *step = work->steps.items[i];
        *stretch = step->stretch;
        if (work_is_of_sort(graph, sample->stack, step->sort))
            part += step->part;
    }
    return LESSER(part, 1);
}

static void add_range(void *ranges, size_t index)
{
    struct path_sharing own = ((struct path_sharing *)ranges)[index], *sharing = &own;
    const struct store *store = sharing->graph->store;
    metric_id cpu = metric_find(store, METRIC_CPU), wait = metric_find(store, METRIC_WAIT);
    for (sample_id id = sharing->first; id < sharing->end; id++) {
        struct sample sample = *sample_at(store, id);
        struct thread_work *work = &sharing->threads[sample.thread];
        enum work_state state = state_of(store, &sample);
        if (measure_at(store, sample.measure)->metric != (state == WORK_RUNNING ? cpu : wait))
            continue;
        sharing->measures[state] = sample.measure;
        if (!work->steps.count)
            continue;
        uint32_t stretch;
        double part = part_on_path(sharing, &sample, state, &stretch);
        sample.weight = (uint64_t)((double)LESSER(sample.weight, 1ull << 62) * part);
        work->sums[state].sampled_ns += (double)sample.weight;
        if (sample.weight && sharing->parts)
            sharing->parts[id] = (float)part;
        else if (sample.weight)
            vector_push(sharing->shares, (struct path_share){sample, stretch});
    }
    ((struct path_sharing *)ranges)[index] = own;
}

static sample_id range_start(const struct store *store, size_t index, size_t count)
{
    return (sample_id)(1 + (uint64_t)(sample_end(store) - 1) * index / count);
}

/* Each range has its own copy of the threads' sums. Shares are listed in order, so by one. */
static void add_samples(struct path_sharing *sharing)
{
    size_t threads = sharing->graph->thread_count, samples = sample_end(sharing->graph->store) - 1;
    size_t count = sharing->parts && samples / 64 > threads ? MOST_RANGES : 1;
    struct path_sharing ranges[MOST_RANGES];
    for (size_t i = 0; i < count; i++) {
        ranges[i] = *sharing;
        ranges[i].threads = xmemdup(sharing->threads, threads * sizeof *sharing->threads);
        ranges[i].first = range_start(sharing->graph->store, i, count);
        ranges[i].end = range_start(sharing->graph->store, i + 1, count);
    }
    parallel_for(count, samples, add_range, ranges);
    for (size_t i = 0; i < count; i++) {
        for (enum work_state state = 0; state < WORK_STATES; state++) {
            sharing->measures[state] = ranges[i].measures[state] ?: sharing->measures[state];
            for (thread_id id = 0; id < threads; id++)
                sharing->threads[id].sums[state].sampled_ns +=
                    ranges[i].threads[id].sums[state].sampled_ns;
        }
        free(ranges[i].threads);
    }
}

static void choose_scale(struct work_sum *sum, enum work_state state, double period_ns)
{
    double most = state == WORK_RUNNABLE ? INFINITY : MOST_SCALE * sum->sampled_ns + 2 * period_ns;
    double covered = sum->sampled_ns ? fmin(sum->path_ns, most) : 0;
    sum->scale = covered ? covered / sum->sampled_ns : 0;
    sum->rest = sum->path_ns ? 1 - covered / sum->path_ns : 0;
}

static void choose_scales(struct path_sharing *sharing, enum work_state state)
{
    const struct graph *graph = sharing->graph;
    struct work_sum *pool = &sharing->threads[0].sums[state];
    AUTO(vector_free) struct VECTOR(struct work_sum *) pooled = {0};
    double period = 0;
    for (thread_id id = 1; id < graph->thread_count; id++) {
        struct work_sum *sum = &sharing->threads[id].sums[state];
        if (!sum->path_ns && !sum->sampled_ns)
            continue;
        period = (double)graph->runs[thread_run(graph->store, id)].period_ns;
        choose_scale(sum, state, period);
        if (state == WORK_RUNNING && sum->path_ns < FEWEST_PERIODS * period) {
            pool->path_ns += sum->path_ns;
            pool->sampled_ns += sum->sampled_ns;
            vector_push(&pooled, sum);
        }
    }
    choose_scale(pool, state, period);
    vector_for_each (sum, &pooled) {
        (*sum)->scale = pool->scale;
        (*sum)->rest = pool->rest;
    }
}

static void scale_parts(void *context, size_t range)
{
    const struct path_sharing *sharing = context;
    const struct store *store = sharing->graph->store;
    float *parts = sharing->parts;
    for (sample_id id = range_start(store, range, MOST_RANGES),
                   end = range_start(store, range + 1, MOST_RANGES);
         id < end; id++) {
        const struct sample *sample = sample_at(store, id);
        if (parts[id] > 0)
            parts[id] =
                (float)(parts[id] *
                        sharing->threads[sample->thread].sums[state_of(store, sample)].scale);
    }
}

static void add_share(struct path_sharing *sharing, const struct path_step *step, double weight,
                      stack_id stack, measure_id measure)
{
    uint64_t offset = graph_time(sharing->graph, step->thread, 0);
    struct sample sample = {step->start_ns - LESSER(step->start_ns, offset),
                            (uint64_t)weight,
                            step->thread,
                            stack,
                            measure,
                            step->wait && step->wait->is_brief};
    if (sample.weight)
        vector_push(sharing->shares, (struct path_share){sample, step->stretch});
}

void critical_path_find_parts(const struct critical_path *path, const struct graph *graph,
                              float *parts, struct path_shares *shares)
{
    AUTO_FREE struct thread_work *threads = xcalloc(graph->thread_count, sizeof *threads);
    struct path_sharing sharing = {graph, threads, .shares = shares};
    sharing.parts = parts;
    vector_for_each (step, &path->steps) {
        if (!step->running_ns && !step->runnable_ns)
            continue;
        vector_push(&threads[step->thread].steps, step);
        threads[step->thread].offset_ns = graph_time(graph, step->thread, 0);
        const struct path_step **longest = &threads[step->thread].longest;
        *longest = *longest && (*longest)->running_ns >= step->running_ns ? *longest : step;
        threads[step->thread].sums[WORK_RUNNING].path_ns += (double)step->running_ns;
        threads[step->thread].sums[WORK_RUNNABLE].path_ns += (double)step->runnable_ns;
    }
    add_samples(&sharing);
    choose_scales(&sharing, WORK_RUNNING);
    choose_scales(&sharing, WORK_RUNNABLE);
    vector_for_each (share, shares) {
        struct sample *sample = &share->sample;
        double scale = threads[sample->thread].sums[state_of(graph->store, sample)].scale;
        sample->weight = (uint64_t)((double)sample->weight * scale);
    }
    if (parts)
        parallel_for(MOST_RANGES, sample_end(graph->store), scale_parts, &sharing);
    vector_for_each (step, &path->steps) {
        const struct work_sum *sums = threads[step->thread].sums;
        add_share(&sharing, step, (double)step->running_ns * sums[WORK_RUNNING].rest, 0,
                  sharing.measures[WORK_RUNNING]);
        add_share(&sharing, step, (double)step->runnable_ns * sums[WORK_RUNNABLE].rest, 0,
                  sharing.measures[WORK_RUNNABLE]);
        add_share(&sharing, step, (double)step->waited_ns, step->wait ? step->wait->stack : 0,
                  step->wait ? step->wait->measure : 0);
    }
    for (thread_id id = 0; id < graph->thread_count; id++)
        vector_free(&threads[id].steps);
}

void critical_path_share_out(const struct critical_path *path, const struct graph *graph,
                             struct path_shares *shares)
{
    critical_path_find_parts(path, graph, NULL, shares);

    /* What rounding lost goes to the heaviest. */
    uint64_t left = path->elapsed_ns;
    struct path_share *heaviest = shares->items;
    vector_for_each (share, shares) {
        left -= LESSER(left, share->sample.weight);
        heaviest = share->sample.weight > heaviest->sample.weight ? share : heaviest;
    }
    if (shares->count)
        heaviest->sample.weight += left;
}
