#include "analysis/threads/lifetime_table.h"

#include "store/profile/commands.h"
#include "table/view.h"

#include <math.h>

static void add_columns(const struct query *query, bool of_threads, struct result *result)
{
    bool has_own_column =
        !strcmp(query->metric.name, METRIC_CPU) || !strcmp(query->metric.name, METRIC_WALL);
    const struct column columns[] = {
        {"total", has_own_column ? NULL : "Total", .type = COLUMN_AMOUNT},
        {"total_pct", "Share", COLUMN_SHARE, .bar = true},
        {"samples", .type = COLUMN_COUNT},
        {"cpu_us", "CPU", .type = COLUMN_TIME},
        {"wall_us", "Wall", .type = COLUMN_TIME},
        {"cpu_per_wall", "CPU/wall", .type = COLUMN_REAL},
        {"runnable_us", "Runnable", COLUMN_TIME, .optional = 1},
        {"blocked_us", "Blocked", COLUMN_TIME, .optional = 1},
        {"run", run_end(query->store) > 2 ? "Run" : NULL, COLUMN_ID, .optional = 3},
        {"rank", "Rank", .type = COLUMN_ID},
        {"pid", !of_threads || process_end(query->store) > 2 ? "PID" : NULL, COLUMN_ID,
         .optional = of_threads ? 4 : 0},
    };
    static const struct column thread_columns[] =
        {
            {"tid", "TID", .type = COLUMN_ID},
            {"label", "Thread", .type = COLUMN_TEXT},
            {"name", .type = COLUMN_TEXT},
            {"process", .type = COLUMN_TEXT},
        },
                               process_columns[] =
                                   {
                                       {"parent_pid", "Parent", COLUMN_ID, .optional = 4},
                                       {"threads", "Threads", COLUMN_COUNT, .optional = 1},
                                       {"label", "Process", .type = COLUMN_TEXT},
                                       {"name", .type = COLUMN_TEXT},
                                       {"command", .type = COLUMN_TEXT},
                                   },
                               hottest = {"hottest", "Mostly in", COLUMN_NAME, .optional = 3};
    result_columns(result, columns, LENGTH(columns));
    if (of_threads)
        result_columns(result, thread_columns, LENGTH(thread_columns));
    else
        result_columns(result, process_columns, LENGTH(process_columns));
    result_columns(result, &hottest, 1);
}

static double known_id(uint32_t id)
{
    return id ? (double)id : NAN;
}

static void name_cells(struct result *result, const struct store *store, bool of_threads,
                       const struct lifetime *lifetime)
{
    const struct thread *thread = thread_at(store, of_threads ? lifetime->id : 0);
    const struct process *process = process_at(store, of_threads ? thread->process : lifetime->id);
    const struct run *run = run_at(store, process->run);
    result_number(result, "run", process->run);
    result_number(result, "rank", run->has_rank ? (double)run->rank : NAN);
    result_number(result, "pid", known_id(process->pid));
    if (of_threads) {
        result_number(result, "tid", known_id(thread->tid));
        result_text(result, "process", text_at(store, process->name));
    } else {
        result_number(result, "parent_pid", known_id(process_at(store, process->parent)->pid));
        result_number(result, "threads", lifetime->threads);
        AUTO_FREE char *command = process_command(store, lifetime->id);
        result_text(result, "command", command);
    }
    bool has_own_name = thread->name && thread->name != process->name;
    result_text(result, "label",
                has_own_name ? text_at(store, thread->name)
                             : process_label(store, of_threads ? thread->process : lifetime->id));
    result_text(result, "name", text_at(store, thread->name ? thread->name : process->name));
    result_text(result, "hottest", function_name(store, lifetime->hottest));
}

void lifetime_table_build(const struct query *query, enum lifetime_scope scope,
                          struct result *result)
{
    AUTO(vector_free) struct lifetimes lifetimes = {0};
    query_lifetimes(query, scope, &lifetimes);
    struct amount whole = {0};
    vector_for_each (lifetime, &lifetimes)
        amount_add(&whole, lifetime->amount);

    add_columns(query, scope == LIFETIME_OF_THREAD, result);
    vector_for_each (lifetime, &lifetimes) {
        result_row(result);
        result_number(result, "total", lifetime->amount.weight);
        result_share(result, "total_pct", amount_share(lifetime->amount, whole));
        result_number(result, "samples", whole.count ? (double)lifetime->amount.count : NAN);
        result_number(result, "cpu_us", lifetime->cpu_ns);
        result_number(result, "wall_us", lifetime->wall_ns);
        result_number(result, "cpu_per_wall", lifetime->cpu_ns / lifetime->wall_ns);
        result_number(result, "runnable_us", lifetime->runnable_ns);
        result_number(result, "blocked_us", lifetime->blocked_ns);
        name_cells(result, query->store, scope == LIFETIME_OF_THREAD, lifetime);
    }
    view_title(result, scope == LIFETIME_OF_THREAD ? "Threads" : "Processes", &query->metric,
               whole);
    result->text_limit = 30;
}
