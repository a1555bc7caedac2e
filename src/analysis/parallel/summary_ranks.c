#include "analysis/parallel/job_tables.h"
#include "table/summary_part.h"

static void add(const struct query *query, struct result *summary)
{
    AUTO(job_free) struct job job = {0};
    query_job(query, &job);
    job_lead(summary, query->store, &job);
}

const struct summary_part summary_ranks = {.order = 50, .add = add};
