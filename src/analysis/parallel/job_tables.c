#include "analysis/parallel/job_tables.h"

#include "query/numbers.h"
#include "query/origin.h"
#include "table/site_cells.h"

struct error *job_require(const struct job *job)
{
    return job->ranks.count
               ? NULL
               : error_new("this profile has no ranks. Record under a launcher, as in: "
                           "mpirun -n 4 dwell record -o job.dwell -- ./app");
}

void job_lead(struct result *result, const struct store *store, const struct job *job)
{
    const struct late_rank *late = &job->late;
    if (!late->rank)
        return;
    AUTO(buffer_free) struct buffer text = {0};
    buffer_printf(&text, "The others wait for rank %u", late->rank->number);
    if (late->call) {
        AUTO_FREE char *place = site_describe(store, late->call->site);
        buffer_printf(&text, ", in %s from %s", function_name(store, late->call->callee), place);
    }
    buffer_printf(&text, ". It is outside MPI for %s longer than they are",
                  number_time(late->excess_ns).text);
    if (late->function)
        buffer_printf(&text, ", and spends %s more in %s",
                      number_time(late->function_excess_ns).text,
                      function_name(store, late->function));
    result_lead(result, "%s.", buffer_text(&text));
    result_summary(result, "late_rank", json_integer(late->rank->number));
    result_summary(result, "late_function",
                   late->function ? json_of_text(function_name(store, late->function))
                                  : json_null());
}

static void spread_columns(struct result *result, const char *name_title)
{
    const struct column columns[] = {
        {"min_us", "Least", .type = COLUMN_TIME},
        {"mean_us", "Mean", .type = COLUMN_TIME},
        {"max_us", "Most", .type = COLUMN_TIME},
        {"min_rank", .type = COLUMN_ID},
        {"max_rank", "On rank", .type = COLUMN_ID},
        {"imbalance_pct", "Imbalance", .type = COLUMN_PERCENT},
        {"name", name_title, .type = COLUMN_NAME},
    };
    result_columns(result, columns, LENGTH(columns));
}

static void spread_row(struct result *result, const struct rank_spread *spread, const char *name)
{
    result_row(result);
    result_number(result, "min_us", spread->least);
    result_number(result, "mean_us", spread->mean);
    result_number(result, "max_us", spread->most);
    result_number(result, "min_rank", spread->least_rank);
    result_number(result, "max_rank", spread->most_rank);
    result_number(result, "imbalance_pct", 100 * spread_imbalance(spread));
    result_text(result, "name", name);
}

void job_function_table(struct result *result, const struct store *store, const struct job *job)
{
    static const struct column module = {"module", .type = COLUMN_TEXT};
    spread_columns(result, "Function");
    result_columns(result, &module, 1);
    vector_for_each (function, &job->functions) {
        spread_row(result, &function->self, function_name(store, function->function));
        result_text(result, "module", function_module_name(store, function->function));
    }
    result_title(result, "Time outside MPI on each of %zu ranks, by function", job->ranks.count);
}

void job_imbalance_section(struct result *result, const struct query *query)
{
    AUTO(job_free) struct job job = {0};
    query_job(query, &job);
    if (job.ranks.count < 2)
        return;
    struct result *section = result_section(result, "imbalance", NULL);
    job_function_table(section, query->store, &job);
    section->text_limit = JOB_SECTION_ROWS;
}

void job_call_table(struct result *result, const struct store *store, const struct job *job)
{
    static const struct column caller = {"caller", "From", .type = COLUMN_NAME};
    spread_columns(result, "Call");
    result_columns(result, &caller, 1);
    site_columns(result, "At");
    vector_for_each (call, &job->calls) {
        const struct site *site = site_at(store, call->site);
        spread_row(result, &call->time, function_name(store, call->callee));
        result_text(result, "caller", function_name(store, site->function));
        site_cells(result, store, site);
    }
    result_title(result, "Time inside MPI on each of %zu ranks, by call site", job->ranks.count);
}
