#include "query/sums/sorted_samples.h"

static bool is_of_metric(const struct store *store, const struct sample *sample,
                         const struct query_metric *metric)
{
    metric_id own = measure_at(store, sample->measure)->metric;
    return own == metric->stored[0] || own == metric->stored[1];
}

static bool fits_columns(const struct store *store, const struct sample *sample)
{
    return sample->count == 1 && sample->weight && sample->weight <= UINT32_MAX &&
           !measure_at(store, sample->measure)->wait;
}

struct sorted_samples *sorted_samples_new(const struct store *store,
                                          const struct query_metric *metric,
                                          const uint32_t *tip_of_sample, uint32_t tips)
{
    AUTO_FREE uint32_t *places = xcalloc(tips + 1, sizeof *places);
    for (sample_id id = 1; id < sample_end(store); id++)
        places[tip_of_sample[id] + 1] += is_of_metric(store, sample_at(store, id), metric) &&
                                         fits_columns(store, sample_at(store, id));
    for (uint32_t tip = 0; tip < tips; tip++)
        places[tip + 1] += places[tip];
    uint32_t count = places[tips];
    struct sorted_samples sorted = {count,
                                    .times_ns = xrealloc(NULL, count, sizeof(uint64_t)),
                                    .weights = xrealloc(NULL, count, sizeof(uint32_t)),
                                    .tips = xrealloc(NULL, count, sizeof(uint32_t)),
                                    .stacks = xrealloc(NULL, count, sizeof(stack_id)),
                                    .threads = xrealloc(NULL, count, sizeof(thread_id))};
    for (sample_id id = 1; id < sample_end(store); id++) {
        const struct sample *sample = sample_at(store, id);
        if (!is_of_metric(store, sample, metric))
            continue;
        if (!fits_columns(store, sample)) {
            vector_push(&sorted.rest, id);
            continue;
        }
        uint32_t at = places[tip_of_sample[id]]++;
        sorted.times_ns[at] = sample->time_ns;
        sorted.weights[at] = (uint32_t)sample->weight;
        sorted.tips[at] = tip_of_sample[id];
        sorted.stacks[at] = sample->stack;
        sorted.threads[at] = sample->thread;
    }
    return xmemdup(&sorted, sizeof sorted);
}

void sorted_samples_free(struct sorted_samples *sorted)
{
    if (!sorted)
        return;
    free(sorted->times_ns);
    free(sorted->weights);
    free(sorted->tips);
    free(sorted->stacks);
    free(sorted->threads);
    vector_free(&sorted->rest);
    free(sorted);
}
