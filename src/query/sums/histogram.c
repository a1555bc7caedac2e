#include "query/sums/tree.h"

void histogram_add(struct stack_histogram *histogram, const struct store *store, stack_id stack,
                   struct amount amount)
{
    if (!histogram->entry_of_stack)
        histogram->entry_of_stack = xcalloc(stack_end(store), sizeof *histogram->entry_of_stack);
    uint32_t *entry = &histogram->entry_of_stack[stack];
    if (!*entry) {
        vector_push(&histogram->entries, (struct histogram_entry){.stack = stack});
        *entry = (uint32_t)histogram->entries.count;
    }
    amount_add(&histogram->entries.items[*entry - 1].amount, amount);
    amount_add(&histogram->total, amount);
}

void histogram_add_query(struct stack_histogram *histogram, const struct query *query,
                         const struct query_metric *metric)
{
    struct amount amount;
    if (!metric->stored[0] && !metric->stored[1])
        return;
    table_for_each (sample, sample, query->store) {
        metric_id own = measure_at(query->store, sample->measure)->metric;
        if ((own == metric->stored[0] || own == metric->stored[1]) &&
            query_weigh(query, metric, sample, &amount))
            histogram_add(histogram, query->store, sample->stack, amount);
    }
}

void histogram_free(struct stack_histogram *histogram)
{
    vector_free(&histogram->entries);
    free(histogram->entry_of_stack);
    *histogram = (struct stack_histogram){0};
}

void histograms_split(struct stack_histograms *histograms, const struct query *query,
                      const struct query_metric *metric, const uint32_t *part_of_thread,
                      size_t parts)
{
    *histograms =
        (struct stack_histograms){xcalloc(parts, sizeof(struct stack_histogram)), parts, parts};
    AUTO(map_free) struct map entries = {0};
    struct amount amount;
    table_for_each (sample, sample, query->store) {
        if (!query_weigh(query, metric, sample, &amount))
            continue;
        uint32_t part = part_of_thread[sample->thread];
        struct stack_histogram *histogram = &histograms->items[part];
        struct map_entry *entry = map_insert(&entries, map_key_pair(part, sample->stack));
        if (!entry->value) {
            vector_push(&histogram->entries, (struct histogram_entry){.stack = sample->stack});
            entry->value = histogram->entries.count;
        }
        amount_add(&histogram->entries.items[entry->value - 1].amount, amount);
        amount_add(&histogram->total, amount);
    }
}

void histograms_free(struct stack_histograms *histograms)
{
    vector_for_each (histogram, histograms)
        histogram_free(histogram);
    vector_free(histograms);
}
