/* The ranks of a job as rows, for their views and for the summary. */
#pragma once

#include "analysis/parallel/ranks.h"
#include "table/result.h"

/* Fails when the profile has no ranks. */
MUST_USE struct error *job_require(const struct job *job);
/* A sentence on the rank that the others wait for, where there is one. */
void job_lead(struct result *result, const struct store *store, const struct job *job);
void job_function_table(struct result *result, const struct store *store, const struct job *job);
void job_call_table(struct result *result, const struct store *store, const struct job *job);
/* The first of those as a section, where the query holds several ranks. */
void job_imbalance_section(struct result *result, const struct query *query);

enum {
    JOB_SECTION_ROWS = 8
};
