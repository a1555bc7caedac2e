#include "analysis/threads/lifetimes.h"

#include "query/sums/tree.h"

#include <math.h>

static bool keeps_whole_lifetimes(const struct query_options *options)
{
    return !options->focus && !options->ignore && !query_options_select_time(options);
}

static struct lifetime *threads_from_samples(const struct query *query)
{
    struct lifetime *threads = xcalloc(thread_end(query->store), sizeof *threads);
    struct query_metric metric;
    struct amount amount;
    if (query_find_time_metric(query, &metric))
        table_for_each (sample, sample, query->store) {
            if (!query_weigh(query, &metric, sample, &amount))
                continue;
            struct lifetime *lifetime = &threads[sample->thread];
            const struct measure *measure = measure_at(query->store, sample->measure);
            *(measure->metric == metric.stored[0] ? &lifetime->cpu_ns
              : measure->wait == WAIT_RUNNABLE    ? &lifetime->runnable_ns
                                                  : &lifetime->blocked_ns) += amount.weight;
        }
    return threads;
}

static void add_thread(const struct query *query, thread_id id, struct lifetime sampled,
                       struct lifetime *lifetime)
{
    const struct thread *thread = thread_at(query->store, id);
    const struct run *run = run_at(query->store, thread_run(query->store, id));
    struct query_metric metric;
    bool is_counted =
        keeps_whole_lifetimes(&query->options) && run->has_waits && thread_life_ns(thread) > 0;
    if (!run->has_waits && !(sampled.runnable_ns + sampled.blocked_ns > 0))
        sampled.runnable_ns = sampled.blocked_ns = NAN;
    if (!query_find_metric(query, METRIC_CPU, &metric))
        sampled.cpu_ns = NAN;
    lifetime->threads++;
    lifetime->cpu_ns += is_counted ? (double)thread->running_ns : sampled.cpu_ns;
    lifetime->runnable_ns += is_counted ? (double)thread->runnable_ns : sampled.runnable_ns;
    lifetime->blocked_ns += is_counted ? (double)thread->blocked_ns : sampled.blocked_ns;
}

static double elapsed(const struct query *query, process_id process, uint64_t start_ns,
                      uint64_t end_ns)
{
    const struct run *run = run_at(query->store, process_at(query->store, process)->run);
    end_ns = end_ns ? end_ns : run->wall_ns;
    bool is_known = keeps_whole_lifetimes(&query->options) && !run->paused_ns &&
                    !run->times_distorted && !run->lacks_lives;
    return is_known && end_ns > start_ns ? (double)(end_ns - start_ns) : NAN;
}

static double wall_time(const struct query *query, enum lifetime_scope scope,
                        const struct lifetime *lifetime)
{
    double sum = lifetime->cpu_ns + lifetime->runnable_ns + lifetime->blocked_ns;
    if (lifetime->threads == 1 && !isnan(sum))
        return sum;
    if (scope == LIFETIME_OF_PROCESS) {
        const struct process *process = process_at(query->store, lifetime->id);
        return elapsed(query, lifetime->id, process->start_ns, process->end_ns);
    }
    const struct thread *thread = thread_at(query->store, lifetime->id);
    return elapsed(query, thread->process, thread->start_ns, thread->end_ns);
}

static function_id hottest_function(const struct query *query,
                                    const struct stack_histogram *histogram)
{
    AUTO(map_free) struct map weights = {0};
    function_id hottest = 0;
    vector_for_each (entry, &histogram->entries) {
        function_id leaf = query_stack_leaf(query, entry->stack);
        uint64_t weight = map_insert(&weights, leaf)->value += (uint64_t)entry->amount.weight;
        hottest = weight > map_value(&weights, hottest) ? leaf : hottest;
    }
    return hottest;
}

static int by_amount(const void *first, const void *second)
{
    const struct lifetime *a = first, *b = second;
    int order = COMPARE(b->amount.weight, a->amount.weight);
    return order ? order : COMPARE(a->id, b->id);
}

void query_lifetimes(const struct query *query, enum lifetime_scope scope,
                     struct lifetimes *lifetimes)
{
    const struct store *store = query->store;
    size_t count = scope == LIFETIME_OF_THREAD ? thread_end(store) : process_end(store);
    AUTO_FREE struct lifetime *all = xcalloc(count, sizeof *all);
    AUTO_FREE struct lifetime *sampled = threads_from_samples(query);
    AUTO_FREE uint32_t *owners = xcalloc(thread_end(store), sizeof *owners);
    for (thread_id id = 1; id < thread_end(store); id++) {
        owners[id] = scope == LIFETIME_OF_THREAD ? id : thread_at(store, id)->process;
        if (query_keeps_thread(query, id))
            add_thread(query, id, sampled[id], &all[owners[id]]);
    }
    AUTO(histograms_free) struct stack_histograms histograms = {0};
    histograms_split(&histograms, query, &query->metric, owners, count);
    for (row_id id = 1; id < count; id++) {
        struct lifetime *lifetime = &all[id];
        lifetime->id = id;
        lifetime->amount = histograms.items[id].total;
        lifetime->wall_ns = wall_time(query, scope, lifetime);
        lifetime->hottest = hottest_function(query, &histograms.items[id]);
        bool is_filtered_out = !keeps_whole_lifetimes(&query->options) &&
                               !(lifetime->amount.weight > 0) && !(lifetime->wall_ns > 0);
        if (lifetime->threads && !is_filtered_out)
            vector_push(lifetimes, *lifetime);
    }
    vector_sort(lifetimes, by_amount);
}
