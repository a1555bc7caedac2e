#include "query/heap/metrics.h"

#include "query/heap/history.h"
#include "query/numbers.h"
#include "query/overlay.h"
#include "query/resident/division.h"
#include "store/tables/property.h"

enum {
    SMALL_BLOCK = 32, /* bytes */
    FEW_SAMPLES = 30,
};

/* Above this standard error, as a part of the total, few samples are worth a warning. */
#define ROUGH 0.1
/* With less of the resident size than this, the rest is worth a word. */
#define MOST_PAGES 0.75

struct heap_metric {
    const char *name, *pprof_type;
    enum metric_unit unit;
    bool is_level;
    enum heap_moment moment;
    bool is_resident; /* it comes from the scans of page tables, not from the heap's changes */
};

/* In the order of pprof's heap profiles. */
static const struct heap_metric kinds[] = {
    {METRIC_ALLOCATIONS, "alloc_objects", .unit = UNIT_COUNT},
    {METRIC_ALLOCATED, "alloc_space", .unit = UNIT_BYTES},
    {METRIC_LIVE_BLOCKS, "inuse_objects", UNIT_COUNT, true, .moment = MOMENT_END},
    {METRIC_LIVE, "inuse_space", UNIT_BYTES, true, .moment = MOMENT_END},
    {METRIC_PEAK, NULL, UNIT_BYTES, true, .moment = MOMENT_PEAK},
    {METRIC_RESIDENT, NULL, UNIT_BYTES, true, .is_resident = true},
};

static const struct heap_metric *kind_named(const char *name)
{
    for (size_t i = 0; name && i < LENGTH(kinds); i++)
        if (!strcmp(kinds[i].name, name))
            return &kinds[i];
    return NULL;
}

bool is_heap_metric(const char *name)
{
    return kind_named(name);
}

const char *heap_metric_pprof_type(const char *name)
{
    const struct heap_metric *kind = kind_named(name);
    return kind ? kind->pprof_type : NULL;
}

/* The same metric as a pprof file gave it, or 0. */
static metric_id imported_twin(const struct store *store, const struct heap_metric *kind)
{
    metric_id twin = kind->pprof_type ? metric_find(store, kind->pprof_type) : 0;
    return metric_at(store, twin)->unit == kind->unit ? twin : 0;
}

static bool was_recorded(const struct store *store, const struct heap_metric *kind)
{
    return kind->is_resident ? resident_stack_end(store) > 1 : store_has_heap(store);
}

/* An imported metric of that name and another unit is something else, and keeps the name. */
static bool can_derive(const struct store *store, const struct heap_metric *kind)
{
    metric_id namesake = metric_find(store, kind->name);
    return (was_recorded(store, kind) || imported_twin(store, kind)) &&
           (!namesake || metric_at(store, namesake)->unit == kind->unit);
}

void heap_metrics(const struct store *store, struct query_metrics *metrics)
{
    bool is_exact = store_has_heap(store);
    table_for_each (change, heap_change, store)
        is_exact &= change->interval <= 1;
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (can_derive(store, &kinds[i])) {
            bool is_sampled = !is_exact || kinds[i].is_resident;
            vector_push(metrics, (struct query_metric){kinds[i].name, kinds[i].unit,
                                                       .quality = is_sampled ? QUALITY_SAMPLED
                                                                             : QUALITY_EXACT});
        }
}

static struct amount amount_for(const struct heap_metric *kind, const struct heap_change *change,
                                int64_t sampled)
{
    return (kind->unit == UNIT_BYTES ? heap_bytes : heap_blocks)(change, sampled);
}

/* Weights are whole, so what rounding takes from one goes to the next of its stack. */
static void add_allocations(const struct query *query, const struct heap_history *history,
                            const struct heap_metric *kind, struct derived_metric *metric)
{
    AUTO_FREE double *remainders = xcalloc(stack_end(query->store), sizeof *remainders);
    for (size_t i = 0; i < history->count; i++) {
        const struct heap_change *change = history->changes[i];
        if (!query_keeps_allocation(query, change))
            continue;
        struct amount amount = amount_for(kind, change, (int64_t)change->allocated);
        double owed = amount.weight + remainders[change->stack];
        amount.weight = round(owed);
        remainders[change->stack] = owed - amount.weight;
        vector_push(&metric->samples, (struct derived_sample){change->time_ns, change->thread,
                                                              change->stack, amount});
    }
}

static void add_held(const struct query *query, const struct heap_history *history,
                     const struct heap_metric *kind, struct derived_metric *metric)
{
    size_t first = metric->samples.count;
    uint64_t time_ns = kind->moment == MOMENT_PEAK ? history->peak_ns : history->to_ns;
    AUTO(map_free) struct map sample_of_stack = {0};
    vector_reserve(&metric->samples, 1);
    for (size_t i = 0; i < history->count; i++) {
        const struct heap_change *change = history->changes[i];
        int64_t sampled = heap_held_by(history, i, kind->moment);
        if (!sampled || !query_keeps_change(query, change))
            continue;
        struct map_entry *entry =
            map_insert(&sample_of_stack, map_key_pair(change->thread, change->stack));
        if (!entry->value) {
            vector_push(&metric->samples,
                        (struct derived_sample){time_ns, change->thread, .stack = change->stack});
            entry->value = metric->samples.count;
        }
        amount_add(&metric->samples.items[entry->value - 1].amount,
                   amount_for(kind, change, sampled));
    }
    size_t kept = first;
    for (size_t i = first; i < metric->samples.count; i++) {
        struct derived_sample sample = metric->samples.items[i];
        sample.amount.weight = round(sample.amount.weight);
        sample.amount.variance = fmax(sample.amount.variance, 0);
        if (sample.amount.weight > 0)
            metric->samples.items[kept++] = sample;
    }
    metric->samples.count = kept;
}

/* Large blocks are all sampled, so they show no variance, and yet small ones may have been missed
 * beside them. The variance of one such sample therefore goes to the run's heaviest. */
static void allow_for_unseen(uint64_t interval, struct derived_metric *metric, size_t first)
{
    struct amount *heaviest = NULL;
    for (size_t i = first; i < metric->samples.count; i++) {
        struct amount *amount = &metric->samples.items[i].amount;
        heaviest = !heaviest || amount->weight > heaviest->weight ? amount : heaviest;
    }
    double unseen = (double)interval / (metric->unit == UNIT_BYTES ? 1 : SMALL_BLOCK);
    if (heaviest && heaviest->count)
        heaviest->variance += unseen * unseen;
}

static void warn_of_few(struct derived_metric *metric, uint64_t interval)
{
    struct amount total = {0};
    vector_for_each (sample, &metric->samples)
        amount_add(&total, sample->amount);
    if (interval > 1 && total.count < FEW_SAMPLES && sqrt(total.variance) >= ROUGH * total.weight)
        vector_push(&metric->warnings,
                    xformat("Too few blocks (%.0f) were sampled to trust the amounts, at one in "
                            "every %s. Record with a lower --heap-interval; 1 counts them all.",
                            (double)total.count, number_bytes((double)interval).text));
}

static void add_blocks(const struct query *query, const struct heap_metric *kind,
                       struct derived_metric *metric)
{
    uint64_t interval = 0;
    vector_for_each (history, query_heap_histories(query)) {
        size_t first = metric->samples.count;
        (kind->is_level ? add_held : add_allocations)(query, history, kind, metric);
        allow_for_unseen(history->interval, metric, first);
        vector_push(&metric->runs, history->run);
        metric->lost_samples += run_property(query->store, history->run, PROPERTY_HEAP_LOST);
        interval = GREATER(interval, history->interval);
    }
    metric->quality = interval != 1          ? QUALITY_SAMPLED
                      : metric->lost_samples ? QUALITY_ESTIMATED
                                             : QUALITY_EXACT;
    warn_of_few(metric, interval);
}

/* Returns their sum. Pages that were counted get an interval too, where others were sampled. */
static double add_pages_of(const struct query *query, const struct resident_division *scan,
                           struct derived_metric *metric)
{
    uint64_t interval = 0;
    vector_for_each (history, query_heap_histories(query))
        interval = history->run == scan->run ? history->interval : interval;
    AUTO(vector_free) struct resident_samples samples = {0};
    query_resident_samples(query, scan, &samples);
    size_t first = metric->samples.count;
    double sum = 0;
    vector_for_each (sample, &samples) {
        struct amount amount = amount_of((double)sample->weight, sample->count);
        amount.count = GREATER(amount.count, (uint64_t)(interval > 1));
        vector_push(&metric->samples, (struct derived_sample){sample->time_ns, sample->thread,
                                                              sample->stack, amount});
        sum += amount.weight;
    }
    allow_for_unseen(interval, metric, first);
    return sum;
}

static void add_pages(const struct query *query, struct derived_metric *metric)
{
    double charged = 0, resident = 0;
    for (run_id run = 1; run < run_end(query->store); run++) {
        struct resident_division peak;
        if (!query_keeps_run(query, run) || !query_resident_peak(query, run, &peak))
            continue;
        charged += add_pages_of(query, &peak, metric);
        resident += (double)peak.total_bytes;
        vector_push(&metric->runs, run);
    }
    if (!metric->runs.count)
        vector_push(&metric->warnings,
                    xstrdup("The resident pages were not looked at within the selection."));
    else if (charged < MOST_PAGES * resident)
        vector_push(
            &metric->warnings,
            xformat("Only %.0f%% of the resident size belongs to a stack. `--view resident` "
                    "divides all of it.",
                    100 * charged / resident));
}

static void add_imported(const struct store *store, metric_id twin, struct derived_metric *metric)
{
    table_for_each (sample, sample, store)
        if (measure_at(store, sample->measure)->metric == twin) {
            vector_push(&metric->samples,
                        (struct derived_sample){sample->time_ns, sample->thread, sample->stack,
                                                amount_of((double)sample->weight, sample->count)});
            metric->quality = QUALITY_SAMPLED;
        }
}

static void add_metric(struct query *query, const struct heap_metric *kind)
{
    struct derived_metric metric = {text_intern(query->profile->store, kind->name), kind->unit,
                                    .is_level = kind->is_level};
    query_follow_profile(query);
    if (kind->is_resident)
        add_pages(query, &metric);
    else
        add_blocks(query, kind, &metric);
    add_imported(query->store, imported_twin(query->store, kind), &metric);
    query_add_metric(query, &metric);
}

struct error *query_choose_heap_metric(struct query *query)
{
    const struct heap_metric *kind = kind_named(query->options.metric);
    if (can_derive(query->store, kind))
        add_metric(query, kind);
    return query_find_metric(query, kind->name, &query->metric)
               ? NULL
               : heap_not_sampled(query->store, kind->name);
}

struct query query_with_heap(const struct query *query)
{
    struct query whole = *query;
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (&kinds[i] != kind_named(query->options.metric) &&
            was_recorded(query->store, &kinds[i]) && can_derive(query->store, &kinds[i]))
            add_metric(&whole, &kinds[i]);
    return whole;
}
