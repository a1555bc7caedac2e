#include "query/sums/tree.h"

#include "query/cache.h"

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
    query_for_each (each, query, metric) {
        if (histogram->entry_of_stack)
            __builtin_prefetch(&histogram->entry_of_stack[batch_stack_ahead(each)]);
        histogram_add(histogram, query->store, each->stack, each->amount);
    }
}

void histogram_free(struct stack_histogram *histogram)
{
    vector_free(&histogram->entries);
    free(histogram->entry_of_stack);
    *histogram = (struct stack_histogram){0};
}

static void release(void *histogram)
{
    histogram_free(histogram);
    free(histogram);
}

const struct stack_histogram *query_histogram(const struct query *query)
{
    void **place = query_place(query, release);
    if (!*place)
        histogram_add_query(*place = xcalloc(1, sizeof(struct stack_histogram)), query,
                            &query->metric);
    return *place;
}

void histograms_split(struct stack_histograms *histograms, const struct query *query,
                      const struct query_metric *metric, const uint32_t *part_of_thread,
                      size_t parts)
{
    *histograms =
        (struct stack_histograms){xcalloc(parts, sizeof(struct stack_histogram)), parts, parts};
    /* Where there are many stacks, most are in one part only. Entries count from 1. */
    AUTO_FREE struct {
        uint32_t part, entry;
    } *firsts = xcalloc(stack_end(query->store), sizeof *firsts);
    AUTO(map_free) struct map others = {0};
    query_for_each (each, query, metric) {
        uint32_t part = part_of_thread[sample_at(query->store, each->id)->thread];
        struct stack_histogram *histogram = &histograms->items[part];
        __auto_type first = &firsts[each->stack];
        uint32_t fresh = (uint32_t)histogram->entries.count + 1;
        if (!first->entry)
            *first = (__typeof__(*first)){part, fresh};
        uint32_t entry = first->entry;
        if (first->part != part) {
            struct map_entry *other = map_insert(&others, map_key_pair(part, each->stack));
            entry = (uint32_t)(other->value = other->value ?: fresh);
        }
        if (entry == fresh)
            vector_push(&histogram->entries, (struct histogram_entry){.stack = each->stack});
        amount_add(&histogram->entries.items[entry - 1].amount, each->amount);
        amount_add(&histogram->total, each->amount);
    }
}

void histograms_free(struct stack_histograms *histograms)
{
    vector_for_each (histogram, histograms)
        histogram_free(histogram);
    vector_free(histograms);
}
