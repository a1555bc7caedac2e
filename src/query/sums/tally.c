#include "query/sums/tree.h"

void tally_add(struct tally *tally, const struct store *store, stack_id stack, struct amount amount)
{
    if (!tally->entry_of_stack)
        tally->entry_of_stack = xcalloc(stack_end(store), sizeof *tally->entry_of_stack);
    uint32_t *entry = &tally->entry_of_stack[stack];
    if (!*entry) {
        vector_push(&tally->entries, (struct tally_entry){.stack = stack});
        *entry = (uint32_t)tally->entries.count;
    }
    amount_add(&tally->entries.items[*entry - 1].amount, amount);
    amount_add(&tally->total, amount);
}

void tally_add_query(struct tally *tally, const struct query *query,
                     const struct query_metric *metric)
{
    struct amount amount;
    if (!metric->stored[0] && !metric->stored[1])
        return;
    table_for_each (sample, sample, query->store)
        if (query_weigh(query, metric, sample, &amount))
            tally_add(tally, query->store, sample->stack, amount);
}

void tally_free(struct tally *tally)
{
    vector_free(&tally->entries);
    free(tally->entry_of_stack);
    *tally = (struct tally){0};
}

void tallies_split(struct tallies *tallies, const struct query *query,
                   const struct query_metric *metric, const uint32_t *part_of_thread, size_t parts)
{
    *tallies = (struct tallies){xcalloc(parts, sizeof(struct tally)), parts, parts};
    AUTO(map_free) struct map entries = {0};
    struct amount amount;
    table_for_each (sample, sample, query->store) {
        if (!query_weigh(query, metric, sample, &amount))
            continue;
        uint32_t part = part_of_thread[sample->thread];
        struct tally *tally = &tallies->items[part];
        struct map_entry *entry = map_insert(&entries, map_key_pair(part, sample->stack));
        if (!entry->value) {
            vector_push(&tally->entries, (struct tally_entry){.stack = sample->stack});
            entry->value = tally->entries.count;
        }
        amount_add(&tally->entries.items[entry->value - 1].amount, amount);
        amount_add(&tally->total, amount);
    }
}

void tallies_free(struct tallies *tallies)
{
    vector_for_each (tally, tallies)
        tally_free(tally);
    vector_free(tallies);
}
