#include "analysis/costs/ratios.h"
#include "analysis/counters/accesses.h"
#include "query/numbers.h"
#include "table/view.h"

#include <inttypes.h>
#include <math.h>

enum {
    ROWS_IN_TEXT = 20
};

static const struct column sum_columns[] = {
    {"cycles_pct", "Of latency", COLUMN_PERCENT, .bar = true},
    {"accesses_pct", "Of accesses", .type = COLUMN_PERCENT},
    {"mean_cycles", "Mean cycles", .type = COLUMN_COUNT},
    {"samples", "Samples", COLUMN_COUNT, .optional = 2},
    {"source", "From", .type = COLUMN_TEXT},
};

static void sum_row(struct result *result, enum data_source source, const struct access_sum *sum,
                    const struct access_sum *total)
{
    result_row(result);
    result_number(result, "cycles_pct", sum->timed ? 100 * sum->cycles / total->cycles : NAN);
    result_number(result, "accesses_pct", 100 * sum->accesses / total->accesses);
    result_number(result, "mean_cycles", sum->timed ? round(sum->cycles / sum->timed) : NAN);
    result_number(result, "samples", (double)sum->samples);
    result_text(result, "source", data_source_name(source));
}

static void add_groups(const struct query *query, const struct accesses *accesses,
                       struct result *result)
{
    static const struct column columns[] = {
        {"operation", "Kind", COLUMN_TEXT, .optional = 1},
        {"object", "Variable", .type = COLUMN_TEXT},
        {"addresses", "Addresses", COLUMN_TEXT, .optional = 3},
        {"name", "Function", .type = COLUMN_NAME},
    };
    result_columns(result, sum_columns, LENGTH(sum_columns));
    result_columns(result, columns, LENGTH(columns));
    vector_for_each (group, &accesses->groups) {
        AUTO_FREE char *addresses =
            xformat("%#" PRIx64 "..%#" PRIx64, group->lowest_address, group->highest_address);
        sum_row(result, group->source, &group->sum, &accesses->total);
        result_text(result, "operation", group->is_store ? "store" : "load");
        result_text(result, "object", text_at(query->store, group->object));
        result_text(result, "addresses", group->highest_address ? addresses : NULL);
        result_text(result, "name",
                    group->function ? function_name(query->store, group->function) : MARKER_HIDDEN);
    }
    result->text_limit = ROWS_IN_TEXT;
}

static void add_data_wait(const struct query *query, struct result *result)
{
    AUTO(ratios_free) struct ratios ratios = {0};
    ratios_build(&ratios, query, frame_key_function, NULL);
    struct ratio wait = ratios_overall(&ratios, RATIO_DATA_WAIT);
    result_summary(result, ratio_definitions[RATIO_DATA_WAIT].key, json_of_number(wait.value));
    if (!isnan(wait.value))
        result_lead(result, "An estimated %.0f%% of the cycles went to waiting for data%s.",
                    wait.value, wait.thin ? ", from few samples" : "");
}

static struct error *build(const struct query *query, struct result *result)
{
    if (memory_access_end(query->store) == 1)
        return error_new("this profile has no samples of memory accesses; where the processor "
                         "takes them, use: dwell record -e mem-loads");
    AUTO(accesses_free) struct accesses accesses = {0};
    query_accesses(query, &accesses);
    add_data_wait(query, result);
    add_groups(query, &accesses, result);
    result_title(result, "Memory accesses, by the cycles that they took: %s",
                 number_of((double)accesses.total.samples, "sample", "samples").text);

    struct result *sources = result_section(result, "sources", "Where the data came from");
    result_columns(sources, sum_columns, LENGTH(sum_columns));
    for (enum data_source source = 0; source < DATA_SOURCE_COUNT; source++)
        if (accesses.by_source[source].samples)
            sum_row(sources, source, &accesses.by_source[source], &accesses.total);
    return NULL;
}

const struct view view_memory = {
    .name = "memory",
    .summary = "Sampled loads and stores, by source and latency",
    .build = build,
};
