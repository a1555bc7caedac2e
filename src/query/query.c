#include "query/query.h"

#include "base/buffer.h"
#include "query/heap/metrics.h"
#include "query/memo.h"
#include "query/overlay.h"
#include "query/select/selection.h"
#include "query/wait_list.h"
#include "store/tables/calls/edge.h"
#include "store/tables/page/part.h"

#include <string.h>

static bool any_run_has_waits(const struct store *store)
{
    table_for_each (run, run, store)
        if (run->has_waits)
            return true;
    return false;
}

/* A run that ended before its first sample has measured CPU time all the same. */
static bool any_run_was_sampled(const struct store *store)
{
    table_for_each (run, run, store)
        if (run->frequency && !run->times_distorted)
            return true;
    return false;
}

bool query_find_metric(const struct query *query, const char *name, struct query_metric *metric)
{
    const struct store *store = query->store;
    metric_id stored = metric_find(store, name);
    if (stored) {
        const struct metric *row = metric_at(store, stored);
        *metric = (struct query_metric){text_at(store, row->name), row->unit, row->quality,
                                        .stored = {stored}};
        return true;
    }

    metric_id cpu = metric_find(store, METRIC_CPU), wait = metric_find(store, METRIC_WAIT);
    bool has_cpu = cpu || any_run_was_sampled(store), has_wait = wait || any_run_has_waits(store);
    const struct {
        bool measured;
        struct query_metric metric;
    } derived[] = {
        {has_cpu, {METRIC_CPU, UNIT_NANOSECONDS, .stored = {0}}},
        {has_wait, {METRIC_WAIT, UNIT_NANOSECONDS, .stored = {0}}},
        {has_wait, {METRIC_WALL, UNIT_NANOSECONDS, .stored = {cpu, wait}}},
        {has_cpu, {METRIC_SAMPLES, UNIT_COUNT, .stored = {cpu}, .counts_samples = true}},
    };
    for (size_t i = 0; i < LENGTH(derived); i++)
        if (derived[i].measured && strcmp(derived[i].metric.name, name) == 0) {
            *metric = derived[i].metric;
            return true;
        }
    return false;
}

bool query_find_time_metric(const struct query *query, struct query_metric *metric)
{
    return query_find_metric(query, METRIC_WALL, metric) ||
           query_find_metric(query, METRIC_CPU, metric);
}

static struct error *no_such_metric(const struct query *query, const char *name)
{
    static const char *const usual[] = {METRIC_CPU, METRIC_WAIT, METRIC_WALL, METRIC_SAMPLES};
    const struct store *store = query->store;
    AUTO(buffer_free) struct buffer names = {0};
    struct query_metric metric;
    for (metric_id id = 1; id < metric_end(store); id++) {
        const char *stored = text_at(store, metric_at(store, id)->name);
        if (metric_find(store, stored) == id)
            buffer_printf(&names, "%s%s", names.size ? ", " : "", stored);
    }
    for (size_t i = 0; i < LENGTH(usual); i++)
        if (!metric_find(store, usual[i]) && query_find_metric(query, usual[i], &metric))
            buffer_printf(&names, "%s%s", names.size ? ", " : "", usual[i]);
    if (any_run_has_waits(store) && !metric_find(store, METRIC_CRITICAL))
        buffer_printf(&names, ", %s", METRIC_CRITICAL);
    AUTO(vector_free) struct query_metrics of_heap = {0};
    heap_metrics(store, &of_heap);
    vector_for_each (each, &of_heap)
        buffer_printf(&names, "%s%s", names.size ? ", " : "", each->name);
    return error_new("this profile did not measure '%s'; it has %s%s", name,
                     names.size ? buffer_text(&names) : "no metric",
                     strcmp(name, METRIC_CALLS) == 0 ? ". To count calls, use: dwell count" : "");
}

static bool has_samples_of(const struct store *store, metric_id metric)
{
    table_for_each (sample, sample, store)
        if (measure_at(store, sample->measure)->metric == metric)
            return true;
    return false;
}

static const char *default_metric(const struct store *store)
{
    metric_id cpu = metric_find(store, METRIC_CPU), wait = metric_find(store, METRIC_WAIT);
    if (!cpu || !has_samples_of(store, cpu))
        for (metric_id id = 1; id < metric_end(store); id++)
            if ((id != wait || !any_run_was_sampled(store)) && has_samples_of(store, id))
                return text_at(store, metric_at(store, id)->name);
    return METRIC_CPU;
}

/* A run's totals do not hold for a part, as they do not under the options that made it. These
 * values of those options say so, and keep all that is there. */
static void narrow_as_part(const struct store *store, struct query_options *options)
{
    table_for_each (window, kept_window, store) {
        if (window->by_time && !options->time)
            options->time = "..";
        if (window->by_thread && !options->thread && thread_end(store) > 1)
            options->thread = ".*";
        if (window->by_stack && !options->ignore)
            options->ignore = "^$";
    }
}

struct error *query_open(struct query *query, const struct profile *profile,
                         const struct query_options *options)
{
    *query = (struct query){
        .profile = profile,
        .store = profile->store,
        .options = options ? *options : (struct query_options){0},
        .metric = {METRIC_CPU, UNIT_NANOSECONDS, .stored = {0}},
        .selection = xcalloc(1, sizeof *query->selection),
    };
    narrow_as_part(query->store, &query->options);
    const char *wanted = query->options.metric;
    if (!query_find_metric(query, wanted ? wanted : default_metric(query->store), &query->metric) &&
        wanted && !is_heap_metric(wanted))
        return no_such_metric(query, wanted);
    TRY(select_threads(query, query->selection));
    TRY(select_frames(query, query->selection));
    TRY(select_time(query, query->selection));
    return is_heap_metric(wanted) ? query_choose_heap_metric(query) : NULL;
}

void **query_place(const struct query *query, void (*release)(void *value))
{
    struct shared_result **link = &query->selection->results;
    while (*link && (*link)->release != release)
        link = &(*link)->next;
    if (!*link)
        *link = xmemdup(&(struct shared_result){.release = release}, sizeof **link);
    return &(*link)->value;
}

void query_close(struct query *query)
{
    AUTO_FREE struct selection *selection = TAKE(query->selection);
    if (!selection)
        return;
    while (selection->results) {
        AUTO_FREE struct shared_result *result = selection->results;
        selection->results = result->next;
        if (result->value)
            result->release(result->value);
    }
    free(selection->keeps_run);
    free(selection->keeps_thread);
    free(selection->keeps_stack);
    free(selection->hides_function);
    map_for_each (list, &selection->range_lists) {
        vector_free(list->pointer);
        free(list->pointer);
    }
    map_free(&selection->range_lists);
    free(selection->ranges_for);
    query_overlay_free(selection->overlay);
}

bool *query_runs_with_metric(const struct query *query)
{
    const struct store *store = query->store;
    const struct query_metric *metric = &query->metric;
    bool *measured = xcalloc(run_end(store), sizeof *measured);
    AUTO_FREE bool *of_thread = xcalloc(thread_end(store), sizeof *of_thread);
    table_for_each (sample, sample, store) {
        metric_id own = measure_at(store, sample->measure)->metric;
        of_thread[sample->thread] |= own == metric->stored[0] || own == metric->stored[1];
    }
    for (thread_id id = 1; id < thread_end(store); id++)
        measured[thread_run(store, id)] |= of_thread[id];
    table_for_each (edge, edge, store)
        measured[edge->run] |= edge->metric == metric->stored[0];

    /* A run may have ended before its first sample or its first wait. */
    const struct derived_metric *derived = query_derived_metric(query);
    for (size_t i = 0; derived && i < derived->runs.count; i++)
        measured[derived->runs.items[i]] = true;
    bool is_cpu = !strcmp(metric->name, METRIC_CPU) || metric->counts_samples;
    bool needs_waits = !strcmp(metric->name, METRIC_WAIT) || !strcmp(metric->name, METRIC_WALL);
    for (run_id id = 1; id < run_end(store); id++) {
        const struct run *run = run_at(store, id);
        measured[id] |=
            is_cpu ? run->frequency && !run->times_distorted : needs_waits && run->has_waits;
    }
    return measured;
}

bool query_is_narrowed(const struct query *query)
{
    return query->selection->narrowed;
}

bool query_keeps_run(const struct query *query, run_id run)
{
    return query->selection->keeps_run[run];
}

bool query_keeps_thread(const struct query *query, thread_id thread)
{
    return query->selection->keeps_thread[thread];
}

bool query_keeps_stack(const struct query *query, stack_id stack)
{
    return !query->selection->keeps_stack || query->selection->keeps_stack[stack];
}

bool query_hides(const struct query *query, function_id function)
{
    return query->selection->hides_function && query->selection->hides_function[function];
}

__attribute__((always_inline)) static inline bool
weigh(const struct query *query, const struct selection *selection,
      const struct query_metric *metric, const struct measure *measure, const struct sample *sample,
      struct amount *amount)
{
    if (measure->metric != metric->stored[0] && measure->metric != metric->stored[1])
        return false;
    const struct derived_measure *derived = overlay_measure(selection->overlay, sample->measure);
    uint64_t weight = metric->counts_samples ? sample->count : sample->weight;
    if (selection->narrowed) {
        if (!selection->keeps_thread[sample->thread] ||
            (selection->keeps_stack && !selection->keeps_stack[sample->stack]))
            return false;
        if (selection->by_time && measure->wait != WAIT_NONE)
            weight = query_kept_length(query, sample->thread, sample->time_ns, weight);
        else if (selection->by_time && !(derived && derived->is_level) &&
                 (sample->time_ns < selection->from_ns || sample->time_ns >= selection->to_ns ||
                  (selection->by_marks &&
                   !query_keeps_time(query, sample->thread, sample->time_ns))))
            return false;
    }
    *amount = amount_of((double)weight, sample->count);
    if (derived)
        amount->variance *= derived->variance_scale;
    return weight > 0;
}

bool query_weigh(const struct query *query, const struct query_metric *metric,
                 const struct sample *sample, struct amount *amount)
{
    return weigh(query, query->selection, metric, measure_at(query->store, sample->measure), sample,
                 amount);
}

static struct weighed_sample *weigh_listed(const struct query *query,
                                           const struct query_metric *metric, const sample_id *ids,
                                           uint32_t first, uint32_t end,
                                           struct weighed_sample *next)
{
    /* Copies, which the compiler knows that no store to the batch changes. */
    const struct selection selection = *query->selection;
    const struct query_metric wanted = *metric;
    const struct sample *samples = sample_at(query->store, 0);
    const struct measure *measures = measure_at(query->store, 0);
    for (uint32_t at = first; at < end; at++) {
        sample_id id = ids ? ids[at] : at + 1;
        const struct sample *sample = &samples[id];
        if (weigh(query, &selection, &wanted, &measures[sample->measure], sample, &next->amount)) {
            next->id = id;
            next++->stack = sample->stack;
        }
    }
    return next;
}

/* Nearly all samples are single ones of one measure. These take a third of weigh()'s instructions.
 */
static struct weighed_sample *weigh_instants(const struct query *query,
                                             const struct query_metric *metric, measure_id usual,
                                             uint32_t first, uint32_t end,
                                             struct weighed_sample *next)
{
    const struct selection *selection = query->selection;
    const bool *keeps_thread = selection->keeps_thread, *keeps_stack = selection->keeps_stack;
    uint64_t from_ns = selection->by_time ? selection->from_ns : 0;
    uint64_t to_ns = selection->by_time ? selection->to_ns : UINT64_MAX;
    const struct measure *measures = measure_at(query->store, 0);
    const struct sample *sample = sample_at(query->store, first + 1);
    for (sample_id id = first + 1; id <= end; id++, sample++) {
        if (sample->measure != usual || sample->count != 1 || (int64_t)sample->weight <= 0 ||
            sample->time_ns == UINT64_MAX) {
            metric_id own = measures[sample->measure].metric;
            if (own != metric->stored[0] && own != metric->stored[1])
                continue;
            *next = (struct weighed_sample){id, .stack = sample->stack};
            next += query_weigh(query, metric, sample, &next->amount);
            continue;
        }
        double weight = (double)(int64_t)sample->weight;
        *next = (struct weighed_sample){id, sample->stack, {weight, weight * weight, 1}};
        next += keeps_thread[sample->thread] & (!keeps_stack || keeps_stack[sample->stack]) &
                (sample->time_ns >= from_ns) & (sample->time_ns < to_ns);
    }
    return next;
}

/* The first of the metric's measures that is no wait; 0 if its samples need all of weigh(). */
static measure_id usual_measure(const struct query *query, const struct query_metric *metric)
{
    if (query->selection->overlay || query->selection->by_marks || metric->counts_samples)
        return 0;
    for (measure_id id = 1; id < measure_end(query->store); id++)
        if (measure_at(query->store, id)->metric == metric->stored[0] &&
            !measure_at(query->store, id)->wait)
            return id;
    return 0;
}

struct weighed_batch query_first_batch(const struct query *query, const struct query_metric *metric)
{
    if (!metric->stored[0] && !metric->stored[1])
        return (struct weighed_batch){0};
    if (metric->stored[1] || metric->stored[0] != metric_find(query->store, METRIC_WAIT))
        return (struct weighed_batch){.all = sample_end(query->store) - 1,
                                      .usual = usual_measure(query, metric)};
    const struct wait_list *waits = query_wait_list(query);
    return (struct weighed_batch){.ids = waits->items, .all = (uint32_t)waits->count};
}

bool query_weigh_batch(const struct query *query, const struct query_metric *metric,
                       struct weighed_batch *batch)
{
    uint32_t first = batch->seen;
    batch->seen += LESSER(batch->all - first, LENGTH(batch->items));
    const struct weighed_sample *end =
        batch->usual ? weigh_instants(query, metric, batch->usual, first, batch->seen, batch->items)
                     : weigh_listed(query, metric, batch->ids, first, batch->seen, batch->items);
    batch->count = (uint32_t)(end - batch->items);
    return batch->seen > first;
}

char *query_key(const struct query *query, const struct query_metric *metric)
{
    const struct query_options *options = &query->options;
    AUTO_FREE char *numbers = xformat("%a %d", options->slowest, options->no_inline);
    const char *texts[] = {metric->name,    options->focus,   options->ignore, options->hide,
                           options->thread, options->process, options->rank,   options->run,
                           options->time,   options->frame,   options->task,   numbers};
    return memo_key(texts, LENGTH(texts));
}

static void reverse_from(struct frames *frames, size_t first)
{
    for (size_t last = frames->count; first + 1 < last; first++, last--) {
        struct frame frame = frames->items[first];
        frames->items[first] = frames->items[last - 1];
        frames->items[last - 1] = frame;
    }
}

static bool is_shown(const struct query *query, const struct site *site)
{
    return !(site->inlined_at && query->options.no_inline) && !query_hides(query, site->function);
}

static void append_innermost_first(const struct query *query, location_id location,
                                   struct frames *frames)
{
    for (site_id id = location_at(query->store, location)->site; id;) {
        const struct site *site = site_at(query->store, id);
        if (is_shown(query, site))
            vector_push(frames,
                        (struct frame){site->function, id, location, site->inlined_at != 0});
        id = site->inlined_at;
    }
}

void query_location_frames(const struct query *query, location_id location, struct frames *frames)
{
    size_t first = frames->count;
    append_innermost_first(query, location, frames);
    reverse_from(frames, first);
}

void query_stack_frames(const struct query *query, stack_id stack, struct frames *frames)
{
    frames->count = 0;
    for (; stack; stack = stack_at(query->store, stack)->caller)
        append_innermost_first(query, stack_at(query->store, stack)->location, frames);
    reverse_from(frames, 0);
}

function_id query_stack_leaf(const struct query *query, stack_id stack)
{
    const struct store *store = query->store;
    for (; stack; stack = stack_at(store, stack)->caller)
        for (site_id id = location_at(store, stack_at(store, stack)->location)->site; id;
             id = site_at(store, id)->inlined_at)
            if (is_shown(query, site_at(store, id)))
                return site_at(store, id)->function;
    return 0;
}

uint64_t query_kept_weight(const struct query *query, const struct sample *sample)
{
    if (!query->selection->narrowed)
        return sample->weight;
    const struct query_metric own = {.stored = {measure_at(query->store, sample->measure)->metric}};
    struct amount amount;
    return query_weigh(query, &own, sample, &amount) ? (uint64_t)amount.weight : 0;
}
