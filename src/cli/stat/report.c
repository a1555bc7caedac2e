#include "cli/stat/report.h"

#include "base/text/shell_words.h"
#include "cli/stat/table.h"
#include "cli/stat/verdict.h"
#include "job/launch.h"
#include "query/numbers.h"

#include <math.h>
#include <string.h>

struct stat_session {
    struct stat_options options;
    struct print_options print;
    struct VECTOR(struct figures) runs;
    struct result result;
    struct result *intervals, *threads;
    struct strings keys;
    int status;
    size_t failed_runs;
};

static void session_free(struct stat_session *session)
{
    vector_for_each (run, &session->runs)
        vector_free(run);
    vector_free(&session->runs);
    result_free(&session->result);
    strings_free(&session->keys);
}

static void add_interval(void *context, const struct stat_counts *counts)
{
    struct stat_session *session = context;
    AUTO(vector_free) struct figures figures = {0};
    figures_build(&figures, session->options.counters, counts);
    if (print_is_for_people(&session->print) && !session->print.report) {
        stat_print_interval(stderr, counts->end_ns, &figures);
        return;
    }
    if (!session->intervals) {
        session->intervals = result_section(&session->result, "intervals", "Intervals");
        result_columns(session->intervals, &(struct column){"end_us", "End", .type = COLUMN_TIME},
                       1);
        stat_table_columns(session->intervals, &figures, &session->keys);
    }
    result_row(session->intervals);
    result_number(session->intervals, "end_us", counts->end_ns);
    stat_table_cells(session->intervals, &figures);
}

/* Returns the thread's CPU time. */
static double add_thread(struct stat_session *session, const struct polled_thread *thread,
                         double wall_ns)
{
    static const struct column columns[] = {
        {"pid", "PID", .type = COLUMN_ID, .optional = 1},
        {"tid", "TID", .type = COLUMN_ID},
        {"name", "Thread", .type = COLUMN_NAME},
    };
    struct stat_counts counts = {wall_ns, wall_ns, usage_since(&thread->last, &thread->first),
                                 thread->readings};
    AUTO(vector_free) struct figures figures = {0};
    figures_build(&figures, session->options.counters, &counts);
    if (!session->threads) {
        session->threads = result_section(&session->result, "threads", "Threads");
        result_columns(session->threads, columns, LENGTH(columns));
        stat_table_columns(session->threads, &figures, &session->keys);
    }
    result_row(session->threads);
    result_number(session->threads, "pid", thread->pid);
    result_number(session->threads, "tid", thread->tid);
    result_text(session->threads, "name", thread->name);
    stat_table_cells(session->threads, &figures);
    return figures_value(&figures, "task-clock");
}

static struct error *add_threads(struct stat_session *session, const struct stat_run *run)
{
    double all = figures_value(vector_last(&session->runs), "task-clock"), unseen = all;
    vector_for_each (thread, &run->poller.threads)
        unseen -= add_thread(session, thread, run->total.wall_ns);
    if (!session->threads)
        return NULL;
    if (unseen > all / 20)
        result_note(session->threads,
                    "%s of CPU time is in no row: threads came and went too fast.",
                    number_time(unseen).text);
    return result_sort(session->threads, "task-clock_us");
}

static struct error *run_all(struct stat_session *session, long runs)
{
    for (bool goes_on = true; goes_on && (long)session->runs.count < runs;) {
        AUTO(stat_run_free) struct stat_run run = {0};
        struct error *error = stat_run(&session->options, &run);
        session->status = session->status ? session->status : run.status;
        TRY(error);
        goes_on = !run.interrupted && run.status <= 128;
        if (!goes_on && session->runs.count) {
            result_warn(&session->result, "Run %zu was cut short, and is left out.",
                        session->runs.count + 1);
            break;
        }
        session->failed_runs += run.status != 0;
        vector_push(&session->runs, (struct figures){0});
        figures_build(vector_last(&session->runs), session->options.counters, &run.total);
        if (session->options.per_thread)
            TRY(add_threads(session, &run));
    }
    return NULL;
}

static void describe(struct stat_session *session)
{
    const struct stat_options *options = &session->options;
    struct result *result = &session->result;
    AUTO(vector_free) struct figures means = {0};
    size_t runs = session->runs.count;
    AUTO_FREE struct figure_spread *spreads = figures_average(session->runs.items, runs, &means);
    stat_table_totals(result, &means, spreads, print_is_for_people(&session->print));

    AUTO_FREE char *measured =
        options->pid ? xformat("Process %ld", options->pid) : shell_words_join(options->command);
    AUTO_FREE char *target = options->pid            ? xformat("-p %ld", options->pid)
                             : strlen(measured) > 60 ? xstrdup("-- ...")
                                                     : xformat("-- %s", measured);
    AUTO_FREE char *verdict = stat_verdict(&means, target);
    if (runs > 1)
        result_title(result, "%s (%zu runs)", measured, runs);
    else
        result_title(result, "%s", measured);
    if (session->failed_runs)
        result_note(result, "%s failed, the first with status %d.",
                    number_of((double)session->failed_runs, "run", "runs").text, session->status);
    result_lead(result_section(result, NULL, NULL), "%s", verdict);

    result_summary(result, "verdict", json_of_text(verdict));
    result_summary(result, "runs", json_integer((json_int_t)runs));
    result_summary(result, options->pid ? "pid" : "command",
                   options->pid ? json_integer(options->pid) : json_of_text(measured));
    if (!options->pid)
        result_summary(result, "exit_status", json_integer(session->status));
}

struct error *stat_report(const struct stat_options *options, long runs,
                          const struct print_options *print, int *status)
{
    AUTO(session_free) struct stat_session session = {.options = *options, .print = *print};
    session.options.on_interval = add_interval;
    session.options.context = &session;
    struct error *error = run_all(&session, runs);
    *status = session.status;
    TRY(error);
    describe(&session);

    /* CSV holds one table. */
    const struct result *part = session.threads ? session.threads : session.intervals;
    bool is_csv = print->format && strcmp(print->format, "csv") == 0;
    if (!print->report && print_is_for_people(print))
        fputc('\n', stderr);
    return result_print(is_csv && part ? part : &session.result, &session.print, stderr);
}
