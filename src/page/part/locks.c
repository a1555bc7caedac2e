#include "analysis/locks/locks.h"
#include "base/string_map.h"
#include "page/part/cutting.h"
#include "query/origin.h"
#include "store/tables/locks/contention.h"

/* The innermost frames, as far out as the first of `function`. */
static stack_id stack_up_to(struct store *store, stack_id stack, function_id function)
{
    AUTO(vector_free) struct VECTOR(location_id) inner = {0};
    for (bool found = false; stack && !found; stack = stack_at(store, stack)->caller) {
        vector_push(&inner, stack_at(store, stack)->location);
        for (site_id id = location_at(store, *vector_last(&inner))->site; id;
             id = site_at(store, id)->inlined_at)
            found |= site_at(store, id)->function == function;
    }
    for (stack = 0; inner.count; inner.count--)
        stack = stack_push(store, stack, *vector_last(&inner));
    return stack;
}

static function_id program_function(const struct store *store, stack_id stack)
{
    return site_at(store, stack_program_call(store, stack).site)->function;
}

static bool keeps_waiter(const struct query *query, const struct contention *row)
{
    uint64_t end = GREATER(row->time_ns, 1), length = LESSER(row->weight_ns, end);
    return query_keeps_stack(query, row->stack) &&
           query_kept_length(query, row->thread, end - length, length);
}

void cut_locks(const struct cutting *cutting)
{
    struct store *store = cutting->store;
    AUTO(lock_groups_free) struct lock_groups locks = {0};
    query_lock_events(cutting->query, &locks);
    AUTO(string_map_free) struct string_map releases = {0};
    vector_for_each (lock, &locks)
        vector_for_each (event, &lock->events)
            if (event->is_holder)
                string_map_insert(&releases, NUMBERS_KEY(event->thread, event->start_ns));
    AUTO(vector_free) struct VECTOR(struct contention) rows = {0};
    AUTO_FREE bool *is_used = xcalloc(lock_end(store), sizeof *is_used);
    table_for_each (row, contention, store)
        if (row->is_holder
                ? string_map_find(&releases, NUMBERS_KEY(row->thread, row->time_ns)) != NULL
                : cutting->threads[row->thread] && keeps_waiter(cutting->query, row))
            vector_push(&rows, *row);
    store_clear(store, &contention_schema);
    vector_for_each (row, &rows) {
        if (row->is_holder)
            row->stack = stack_up_to(store, row->stack, program_function(store, row->stack));
        row->thread = cutting->threads[row->thread] ? row->thread : 0;
        is_used[row->lock] = true;
        contention_add(store, row);
    }
    for (lock_id id = 1; id < lock_end(store); id++) {
        struct lock lock = *lock_at(store, id);
        stack_id use = is_used[id] && !lock.symbol ? lock.first_use : 0;
        lock.first_use = stack_up_to(
            store, use, stack_program_caller(store, use) ?: program_function(store, use));
        lock.holder = cutting->threads[lock.holder] ? lock.holder : 0;
        lock.waits = lock.wait_ns = lock.longest_ns = 0;
        *lock_edit(store, id) = lock;
    }
}
