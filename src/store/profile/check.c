#include "store/profile/check.h"

#include "store/rows.h"
#include "store/tables/calls/edge.h"

enum {
    DEEPEST_INLINING = 4096,
    MOST_FRAMES = 1 << 27,
    MOST_METRICS = 4096,
};

static struct error *check_threads(const struct store *store)
{
    table_for_each (process, process, store)
        if (!process->run)
            return error_new("a process belongs to no run");
    table_for_each (thread, thread, store)
        if (!thread->process)
            return error_new("a thread belongs to no process");
    return NULL;
}

static struct error *check_stacks(const struct store *store)
{
    AUTO_FREE uint16_t *depth_of_site = xcalloc(site_end(store), sizeof *depth_of_site);
    for (site_id id = 1; id < site_end(store); id++) {
        const struct site *site = site_at(store, id);
        if (!site->function || site->inlined_at >= id)
            return error_new("a source line belongs to no function");
        depth_of_site[id] = depth_of_site[site->inlined_at] + 1;
        if (depth_of_site[id] > DEEPEST_INLINING)
            return error_new("calls are inlined more than %d deep", DEEPEST_INLINING);
    }
    uint64_t frames = 0;
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        site_id site = location_at(store, stack->location)->site;
        if (!site || stack->caller >= id)
            return error_new("a stack has a frame without a name");
        frames += depth_of_site[site];
    }
    if (frames > MOST_FRAMES)
        return error_new("its stacks have more than %d distinct frames", MOST_FRAMES);
    return NULL;
}

struct error *profile_check_samples(const struct store *store)
{
    table_for_each (measure, measure, store)
        if (!measure->metric)
            return error_new("a measure has no metric");
    table_for_each (sample, sample, store)
        if (!sample->thread || !sample->stack || !sample->measure)
            return error_new("a sample lacks its thread, its stack or its metric");
    return NULL;
}

static void settle_enums(struct store *store)
{
    for (metric_id id = 1; id < metric_end(store); id++) {
        if ((unsigned)metric_at(store, id)->unit > UNIT_BYTES)
            metric_edit(store, id)->unit = UNIT_COUNT;
        if ((unsigned)metric_at(store, id)->quality > QUALITY_ESTIMATED)
            metric_edit(store, id)->quality = QUALITY_ESTIMATED;
    }
    for (measure_id id = 1; id < measure_end(store); id++)
        if ((unsigned)measure_at(store, id)->wait >= WAIT_KIND_COUNT)
            measure_edit(store, id)->wait = WAIT_UNKNOWN;
    for (function_id id = 1; id < function_end(store); id++)
        if ((unsigned)function_at(store, id)->kind > FUNCTION_MARKER)
            function_edit(store, id)->kind = FUNCTION_NAMED;
    for (module_id id = 1; id < module_end(store); id++)
        if ((unsigned)module_at(store, id)->kind > MODULE_SCRIPT)
            module_edit(store, id)->kind = MODULE_UNREADABLE;
}

/* Files of different origin may give one metric different qualities. */
static struct error *join_metrics(struct store *store)
{
    if (metric_end(store) > MOST_METRICS)
        return error_new("it has more than %d metrics", MOST_METRICS);
    AUTO_FREE metric_id *first = xcalloc(metric_end(store), sizeof *first);
    for (metric_id id = 1; id < metric_end(store); id++) {
        const struct metric *metric = metric_at(store, id);
        const char *name = text_at(store, metric->name);
        first[id] = metric_find(store, name);
        const struct metric *kept = metric_at(store, first[id]);
        if (kept->unit != metric->unit)
            return error_new("'%s' is measured in two units, which cannot be added", name);
        if ((kept->quality == QUALITY_SIMULATED) != (metric->quality == QUALITY_SIMULATED))
            return error_new("'%s' is both simulated and measured, which cannot be added", name);
        if (kept->quality != metric->quality)
            metric_edit(store, first[id])->quality = QUALITY_ESTIMATED;
    }
    for (measure_id id = 1; id < measure_end(store); id++) {
        metric_id metric = measure_at(store, id)->metric;
        if (first[metric] != metric)
            measure_edit(store, id)->metric = first[metric];
    }
    for (edge_id id = 1; id < edge_end(store); id++) {
        metric_id metric = edge_at(store, id)->metric;
        if (first[metric] != metric)
            edge_edit(store, id)->metric = first[metric];
    }
    return NULL;
}

struct error *profile_check(struct store *store)
{
    if (run_end(store) == 1)
        return error_new("it holds no run");
    TRY(check_threads(store));
    TRY(check_stacks(store));
    TRY(profile_check_samples(store));
    settle_enums(store);
    return join_metrics(store);
}
