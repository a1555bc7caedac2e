#include "analysis/parallel/job_tables.h"
#include "table/view.h"

enum {
    ROWS_IN_TEXT = 30
};

static struct error *build(const struct query *query, struct result *result)
{
    AUTO(job_free) struct job job = {0};
    query_job(query, &job);
    job_call_table(result, query->store, &job);
    result->text_limit = ROWS_IN_TEXT;
    return job_require(&job);
}

const struct view view_mpi = {
    .name = "mpi",
    .summary = "Time inside MPI calls, by call site",
    .build = build,
};
