#include "query/tree.h"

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
