#include "analysis/parallel/job_tables.h"
#include "table/view.h"

#include <math.h>

enum {
    RANKS_IN_TEXT = 32,
};

static void add_rank(struct result *result, const struct store *store, const struct job *job,
                     const struct mpi_rank *rank)
{
    struct row *row = result_row(result);
    row->tone = rank == job->late.rank ? TONE_BAD : TONE_PLAIN;
    row->minor = rank >= job->ranks.items + RANKS_IN_TEXT && rank != job->late.rank;
    double both = rank->mpi_ns + rank->compute_ns;
    result_number(result, "rank", rank->number);
    result_text(result, "host", text_at(store, run_at(store, rank->run)->host));
    result_number(result, "wall_us", rank->wall_ns > 0 ? rank->wall_ns : NAN);
    result_number(result, "cpu_us", rank->cpu_ns);
    if (!job->calls.count)
        return;
    result_number(result, "compute_us", rank->compute_ns);
    result_number(result, "mpi_us", rank->mpi_ns);
    result_number(result, "mpi_pct", both > 0 ? 100 * rank->mpi_ns / both : NAN);
}

static struct error *build(const struct query *query, struct result *result)
{
    static const struct column columns[] = {
        {"rank", "Rank", .type = COLUMN_ID},
        {"wall_us", "Wall", .type = COLUMN_TIME},
        {"cpu_us", "CPU", .type = COLUMN_TIME},
        {"compute_us", "Outside MPI", .type = COLUMN_TIME},
        {"mpi_us", "In MPI", .type = COLUMN_TIME},
        {"mpi_pct", "Share", .type = COLUMN_PERCENT, .bar = true},
        {"host", "Host", .type = COLUMN_TEXT},
    };
    AUTO(job_free) struct job job = {0};
    query_job(query, &job);
    TRY(job_require(&job));
    job_lead(result, query->store, &job);
    result_title(result, "Ranks: %zu", job.ranks.count);
    result_columns(result, columns, LENGTH(columns));
    vector_for_each (rank, &job.ranks)
        add_rank(result, query->store, &job, rank);

    struct result *functions = result_section(result, "functions", NULL);
    job_function_table(functions, query->store, &job);
    functions->text_limit = JOB_SECTION_ROWS;
    if (job.calls.count) {
        struct result *calls = result_section(result, "mpi", NULL);
        job_call_table(calls, query->store, &job);
        calls->text_limit = JOB_SECTION_ROWS;
    }
    return NULL;
}

const struct view view_ranks = {
    .name = "ranks",
    .summary = "The ranks of an MPI job, and the one that is late",
    .build = build,
};
