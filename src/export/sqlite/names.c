#include "export/sqlite/tables.h"

#include "store/profile/labels.h"

static void add_runs(struct database *database, const struct query *query)
{
    database_table(database, "runs",
                   "(id INTEGER PRIMARY KEY, command TEXT, directory TEXT, host TEXT, source TEXT,"
                   " label TEXT, rank INTEGER, started_unix_ns INTEGER, wall_ns INTEGER,"
                   " cpu_ns INTEGER, lost_samples INTEGER, peak_memory_bytes INTEGER,"
                   " exit_status INTEGER)");
    for (run_id id = 1; id < run_end(query->store); id++) {
        const struct run *run = run_at(query->store, id);
        if (!query_keeps_run(query, id))
            continue;
        put_integer(database, id);
        put_text(database, run->command);
        put_text(database, run->directory);
        put_text(database, run->host);
        put_text(database, run->source);
        put_text(database, run->label);
        put_if(database, run->has_rank, run->rank);
        put_nonzero(database, run->started_unix_ns);
        put_nonzero(database, run->wall_ns);
        put_nonzero(database, run->cpu_ns);
        put_if(database, run->frequency || run->lost_samples, run->lost_samples);
        put_nonzero(database, run->peak_memory_bytes);
        put_if(database, run->has_exit_status, run->exit_status);
    }
}

static void add_processes(struct database *database, const struct query *query)
{
    database_table(database, "processes",
                   "(id INTEGER PRIMARY KEY, run INTEGER REFERENCES runs,"
                   " parent INTEGER REFERENCES processes, pid INTEGER, name TEXT,"
                   " start_ns INTEGER, end_ns INTEGER)");
    for (process_id id = 1; id < process_end(query->store); id++) {
        const struct process *process = process_at(query->store, id);
        if (!query_keeps_run(query, process->run))
            continue;
        put_integer(database, id);
        put_integer(database, process->run);
        put_nonzero(database, process->parent);
        put_nonzero(database, process->pid);
        put_text(database, process->name);
        put_if(database, run_at(query->store, process->run)->has_times, process->start_ns);
        put_nonzero(database, process->end_ns);
    }
}

static void add_threads(struct database *database, const struct query *query)
{
    database_table(database, "threads",
                   "(id INTEGER PRIMARY KEY, process INTEGER REFERENCES processes, tid INTEGER,"
                   " name TEXT, start_ns INTEGER, end_ns INTEGER, running_ns INTEGER,"
                   " runnable_ns INTEGER, blocked_ns INTEGER)");
    for (thread_id id = 1; id < thread_end(query->store); id++) {
        const struct thread *thread = thread_at(query->store, id);
        const struct run *run = run_at(query->store, thread_run(query->store, id));
        if (!query_keeps_thread(query, id))
            continue;
        put_integer(database, id);
        put_integer(database, thread->process);
        put_nonzero(database, thread->tid);
        put_text(database, thread->name);
        put_if(database, run->has_times, thread->start_ns);
        put_nonzero(database, thread->end_ns);
        put_if(database, run->has_waits, thread->running_ns);
        put_if(database, run->has_waits, thread->runnable_ns);
        put_if(database, run->has_waits, thread->blocked_ns);
    }
}

static void add_code(struct database *database, const struct store *store)
{
    database_table(database, "modules", "(id INTEGER PRIMARY KEY, path TEXT, build_id TEXT)");
    for (module_id id = 1; id < module_end(store); id++) {
        put_integer(database, id);
        put_text(database, module_at(store, id)->path);
        put_text(database, module_at(store, id)->build_id);
    }
    database_table(database, "functions",
                   "(id INTEGER PRIMARY KEY, name TEXT, module INTEGER REFERENCES modules,"
                   " file TEXT, line INTEGER)");
    for (function_id id = 1; id < function_end(store); id++) {
        const struct function *function = function_at(store, id);
        put_integer(database, id);
        put_text(database, function_label(store, id));
        put_nonzero(database, function->module);
        put_text(database, function->file);
        put_nonzero(database, function->line);
    }
}

static void add_metrics(struct database *database, const struct store *store)
{
    static const char *const units[] = {
        [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_COUNT] = "count", [UNIT_BYTES] = "bytes"};
    static const char *const qualities[] = {[QUALITY_SAMPLED] = "sampled",
                                            [QUALITY_EXACT] = "exact",
                                            [QUALITY_SIMULATED] = "simulated",
                                            [QUALITY_ESTIMATED] = "estimated"};
    database_table(database, "metrics", "(name TEXT, unit TEXT, quality TEXT)");
    table_for_each (metric, metric, store) {
        put_text(database, metric->name);
        put_string(database, units[metric->unit]);
        put_string(database, qualities[metric->quality]);
    }
}

void sqlite_add_names(struct database *database, const struct query *query)
{
    add_runs(database, query);
    add_processes(database, query);
    add_threads(database, query);
    add_code(database, query->store);
    add_metrics(database, query->store);
    database_table(database, "warnings", "(run INTEGER REFERENCES runs, text TEXT)");
    table_for_each (warning, warning, query->store) {
        if (warning->run && !query_keeps_run(query, warning->run))
            continue;
        put_nonzero(database, warning->run);
        put_text(database, warning->text);
    }
}
