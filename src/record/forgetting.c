/* Frees the stacks that are saved and no longer needed. A program with endless variety in its
 * stacks would otherwise fill the recorder's memory with them. */
#include "record/recorder.h"
#include "store/release.h"

static void list_thread_stacks(const struct live_thread *thread, struct row_ids *kept)
{
    vector_push(kept, thread->history.wait_stack);
    vector_for_each (sample, &thread->account.kernel_samples)
        vector_push(kept, sample->stack);
    vector_for_each (interval, &thread->history.unsettled)
        vector_push(kept, interval->stack);
}

void recorder_forget_stacks(struct recorder *recorder, size_t most, const struct sink *sink)
{
    struct store *store = recorder->store;
    if (stack_end(store) - store->tables[stack_schema.index].first_findable <= most)
        return;
    AUTO(vector_free) struct row_ids kept = {0};
    store_list_references(store, &stack_schema, &kept);
    if (sink->list_stacks)
        sink->list_stacks(sink, &kept);
    map_for_each (entry, &recorder->tasks.threads)
        list_thread_stacks(entry->pointer, &kept);
    scaling_list_stacks(&recorder->tasks.scaling, &kept);
    vector_for_each (collector, &recorder->collectors)
        if (collector->hooks->keep_stacks)
            collector->hooks->keep_stacks(collector->state, &kept);
    store_release(store, &stack_schema, &kept);
    stacks_forget(recorder->stacks);
    map_free(&recorder->futex_kinds);
}
