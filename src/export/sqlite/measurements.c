#include "analysis/counters/accesses.h"
#include "export/sqlite/tables.h"
#include "query/sums/tree.h"
#include "store/tables/calls/edge.h"
#include "store/tables/locks/contention.h"
#include "store/tables/marks/marked_counter.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"
#include "store/tables/waits/span.h"
#include "store/tables/waits/wakeup.h"

#define THREAD "thread INTEGER REFERENCES threads"
#define STACK "stack INTEGER REFERENCES stacks"

static uint64_t key_of_place(void *context, const struct store *store, const struct frame *frame)
{
    (void)context, (void)store;
    return map_key_pair(frame->location, frame->site);
}

static bool keeps(const struct query *query, thread_id thread, uint64_t time_ns, stack_id stack)
{
    return query_keeps_time(query, thread, time_ns) && query_keeps_stack(query, stack);
}

/* Of every metric, unless --metric names one. */
static bool weigh(const struct query *query, const struct sample *sample, struct amount *amount)
{
    struct query_metric own = {.stored = {measure_at(query->store, sample->measure)->metric}};
    const metric_id *chosen = query->metric.stored;
    return (!query->options.metric || own.stored[0] == chosen[0] || own.stored[0] == chosen[1]) &&
           query_weigh(query, &own, sample, amount);
}

static void build_stacks(const struct query *query, struct call_tree *tree)
{
    const struct store *store = query->store;
    AUTO(histogram_free) struct stack_histogram histogram = {0};
    struct amount amount = {0};
    table_for_each (sample, sample, store)
        if (weigh(query, sample, &amount))
            histogram_add(&histogram, store, sample->stack, amount);
    table_for_each (row, contention, store)
        if (keeps(query, row->thread, row->time_ns, row->stack))
            histogram_add(&histogram, store, row->stack, amount);
    table_for_each (row, memory_access, store)
        if (keeps(query, row->thread, row->time_ns, row->stack))
            histogram_add(&histogram, store, row->stack, amount);
    call_tree_build(tree, query, &histogram, key_of_place, NULL);
}

static void add_stacks(struct database *database, const struct call_tree *tree)
{
    database_table(database, "stacks",
                   "(id INTEGER PRIMARY KEY, caller INTEGER REFERENCES stacks,"
                   " function INTEGER REFERENCES functions, file TEXT, line INTEGER,"
                   " address INTEGER, inlined INTEGER)");
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        const struct frame *frame = call_tree_frame(tree, node);
        put_integer(database, node);
        put_nonzero(database, tree->nodes.items[node].parent);
        put_integer(database, frame->function);
        put_text(database, site_at(database->store, frame->site)->file);
        put_nonzero(database, site_at(database->store, frame->site)->line);
        put_nonzero(database, location_at(database->store, frame->location)->address);
        put_integer(database, frame->inlined);
    }
}

static void add_samples(struct database *database, const struct query *query,
                        const struct call_tree *tree)
{
    const struct store *store = query->store;
    database_table(database, "samples",
                   "(time_ns INTEGER, " THREAD ", " STACK ", metric TEXT, weight INTEGER,"
                   " observations INTEGER, wait TEXT, object TEXT)");
    struct amount amount;
    table_for_each (sample, sample, store) {
        const struct measure *measure = measure_at(store, sample->measure);
        if (!weigh(query, sample, &amount))
            continue;
        put_if(database, run_at(store, thread_run(store, sample->thread))->has_times,
               sample->time_ns);
        put_integer(database, sample->thread);
        put_nonzero(database, tree->node_of_stack[sample->stack]);
        put_text(database, metric_at(store, measure->metric)->name);
        put_integer(database, (uint64_t)amount.weight);
        put_integer(database, sample->count);
        put_string(database, measure->wait ? wait_kind_name(measure->wait) : NULL);
        put_text(database, measure->object);
    }
}

static void add_edges(struct database *database, const struct query *query)
{
    const struct store *store = query->store;
    database_table(database, "edges",
                   "(run INTEGER REFERENCES runs, caller INTEGER REFERENCES functions, file TEXT,"
                   " line INTEGER, callee INTEGER REFERENCES functions, metric TEXT,"
                   " amount INTEGER)");
    table_for_each (edge, edge, store) {
        const struct site *site = site_at(store, location_at(store, edge->caller)->site);
        if (!query_keeps_run(query, edge->run))
            continue;
        put_integer(database, edge->run);
        put_nonzero(database, site->function);
        put_text(database, site->file);
        put_nonzero(database, site->line);
        put_nonzero(database, edge->callee);
        put_text(database, metric_at(store, edge->metric)->name);
        put_integer(database, edge->amount);
    }
}

static void add_contention(struct database *database, const struct query *query,
                           const struct call_tree *tree)
{
    database_table(database, "contention",
                   "(time_ns INTEGER, " THREAD ", " STACK ", lock TEXT, address INTEGER,"
                   " weight_ns INTEGER, is_holder INTEGER)");
    table_for_each (row, contention, query->store) {
        if (!keeps(query, row->thread, row->time_ns, row->stack))
            continue;
        put_integer(database, row->time_ns);
        put_integer(database, row->thread);
        put_nonzero(database, tree->node_of_stack[row->stack]);
        put_text(database, lock_at(query->store, row->lock)->symbol);
        put_integer(database, lock_at(query->store, row->lock)->address);
        put_integer(database, row->weight_ns);
        put_integer(database, row->is_holder);
    }
}

static void add_accesses(struct database *database, const struct query *query,
                         const struct call_tree *tree)
{
    database_table(database, "memory_accesses",
                   "(time_ns INTEGER, " THREAD ", " STACK ", address INTEGER, object TEXT,"
                   " weight INTEGER, latency INTEGER, source TEXT, is_store INTEGER)");
    table_for_each (row, memory_access, query->store) {
        if (!keeps(query, row->thread, row->time_ns, row->stack))
            continue;
        put_integer(database, row->time_ns);
        put_integer(database, row->thread);
        put_nonzero(database, tree->node_of_stack[row->stack]);
        put_nonzero(database, row->address);
        put_text(database, row->object);
        put_integer(database, row->weight);
        put_nonzero(database, row->latency);
        put_string(database, data_source_name(row->source));
        put_integer(database, row->is_store);
    }
}

/* Starts the row of an interval of time, unless the query keeps none of it. */
static bool put_interval(struct database *database, const struct query *query, thread_id thread,
                         uint64_t start_ns, uint64_t length_ns)
{
    if (!query_kept_length(query, thread, start_ns, GREATER(length_ns, 1)))
        return false;
    put_integer(database, start_ns);
    put_integer(database, length_ns);
    put_integer(database, thread);
    return true;
}

static void add_intervals(struct database *database, const struct query *query)
{
#define INTERVAL "(start_ns INTEGER, length_ns INTEGER, " THREAD
    database_table(database, "states", INTERVAL ", running_ns INTEGER, runnable_ns INTEGER)");
    table_for_each (span, span, query->store)
        if (put_interval(database, query, span->thread, span->start_ns, span->length_ns)) {
            put_integer(database, span->running_ns);
            put_integer(database, span->runnable_ns);
        }
    database_table(database, "tasks", INTERVAL ", name TEXT, depth INTEGER)");
    table_for_each (task, marked_task, query->store)
        if (put_interval(database, query, task->thread, task->start_ns, task->length_ns)) {
            put_text(database, task->name);
            put_integer(database, task->depth);
        }
    database_table(database, "frames", INTERVAL ", name TEXT)");
    table_for_each (frame, marked_frame, query->store)
        if (put_interval(database, query, frame->thread, frame->start_ns, frame->length_ns))
            put_text(database, frame->name);
}

static void add_counters(struct database *database, const struct query *query)
{
    database_table(database, "counters", "(time_ns INTEGER, " THREAD ", name TEXT, value REAL)");
    table_for_each (counter, marked_counter, query->store) {
        if (!query_keeps_time(query, counter->thread, counter->time_ns))
            continue;
        put_integer(database, counter->time_ns);
        put_integer(database, counter->thread);
        put_text(database, counter->name);
        put_real(database, counter->value);
    }
}

static void add_wakeups(struct database *database, const struct query *query)
{
    database_table(database, "wakeups",
                   "(time_ns INTEGER, waker INTEGER REFERENCES threads,"
                   " woken INTEGER REFERENCES threads)");
    table_for_each (wakeup, wakeup, query->store) {
        if (!query_keeps_time(query, wakeup->woken, wakeup->time_ns))
            continue;
        put_integer(database, wakeup->time_ns);
        put_if(database, query_keeps_thread(query, wakeup->waker), wakeup->waker);
        put_integer(database, wakeup->woken);
    }
}

void sqlite_add_measurements(struct database *database, const struct query *query)
{
    AUTO(call_tree_free) struct call_tree tree = {0};
    build_stacks(query, &tree);
    add_stacks(database, &tree);
    add_samples(database, query, &tree);
    add_edges(database, query);
    add_contention(database, query, &tree);
    add_accesses(database, query, &tree);
    add_intervals(database, query);
    add_counters(database, query);
    add_wakeups(database, query);
}
