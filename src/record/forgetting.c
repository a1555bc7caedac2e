/* Frees the rows that are no longer needed. Threads, files, names and stacks that come and go would
 * otherwise fill the recorder's memory. */
#include "base/clock.h"
#include "record/recorder.h"

enum {
    MOST_NEW_STACKS = 400000, /* where they are saved as they come */
    FEW_ROWS = 256,
    EVICTIONS_A_WINDOW = 4,
};

#define SHORTEST_EVICTION_INTERVAL (5 * SECOND)

static struct live_rows *find_live_rows(struct recorder *recorder)
{
    struct live_rows *live = live_rows_new(recorder->store);
    live_rows_add(live, &run_schema, recorder->run);
    live_rows_add(live, &measure_schema, recorder->charger.cpu);
    live_rows_add(live, &measure_schema, recorder->charger.runnable);
    live_rows_add_referents(live, recorder->store);
    tasks_keep_rows(&recorder->tasks, live);
    modules_keep_rows(recorder->modules, live);
    stacks_keep_rows(recorder->stacks, live);
    naming_keep_rows(recorder->naming, live);
    vector_for_each (collector, &recorder->collectors)
        if (collector->hooks->keep_rows)
            collector->hooks->keep_rows(collector->state, live);
    map_free(&recorder->futex_kinds);
    return live;
}

/* Where each process forks the next and exits, the last would keep all before it. */
static void cut_ancestry(struct store *store, uint64_t window_start)
{
    for (process_id id = 1; id < process_end(store); id++) {
        const struct process *process = process_at(store, id);
        if (process->end_ns && process->end_ns < window_start &&
            process_at(store, process->parent)->end_ns)
            process_edit(store, id)->parent = 0;
    }
}

void recorder_evict(struct recorder *recorder, const struct sink *sink)
{
    struct store *store = recorder->store;
    uint64_t now = recorder->evicted_at = run_at(store, recorder->run)->wall_ns;
    cut_ancestry(store, now - LESSER(now, recorder->host.window_ns));
    /* These are for the balance of a whole run. */
    vector_free(&recorder->tasks.balance.shortfalls);

    AUTO(live_rows_free) struct live_rows *live = find_live_rows(recorder);
    sink->keep_rows(sink, live);
    live_rows_add_facts(live);
    vector_for_each (collector, &recorder->collectors)
        if (collector->hooks->forget_rows)
            collector->hooks->forget_rows(collector->state, live);
    naming_forget_rows(recorder->naming, live);
    stacks_forget_rows(recorder->stacks, live);
    modules_forget_rows(recorder->modules, live);
    store_evict(store, live);

    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    recorder->rows_left.count = 0;
    for (size_t i = 0; i < count; i++)
        vector_push(&recorder->rows_left, table_count(store, schemas[i]));
}

/* Not all that grows is rows, so time counts too. */
static bool is_eviction_due(const struct recorder *recorder)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++) {
        row_id left = recorder->rows_left.count ? recorder->rows_left.items[i] : 0;
        if (table_count(recorder->store, schemas[i]) > left + left / 2 + FEW_ROWS)
            return true;
    }
    return run_at(recorder->store, recorder->run)->wall_ns - recorder->evicted_at >=
           GREATER(recorder->host.window_ns / EVICTIONS_A_WINDOW, SHORTEST_EVICTION_INTERVAL);
}

void recorder_forget(struct recorder *recorder, const struct sink *sink)
{
    struct store *store = recorder->store;
    if (sink->keep_rows) {
        if (is_eviction_due(recorder))
            recorder_evict(recorder, sink);
    } else if (stack_end(store) - store->tables[stack_schema.index].first_findable >
               MOST_NEW_STACKS) {
        AUTO(live_rows_free) struct live_rows *live = find_live_rows(recorder);
        store_release(store, &stack_schema, live);
    }
}
