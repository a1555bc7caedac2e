#include "cli/comparing.h"

#include "analysis/critical/metric.h"
#include "query/numbers.h"
#include "table/view.h"

#include <math.h>

const struct option_group comparing_option_group = {
    "How to compare",
    (const struct option_spec[]){
        {"by", 0, OPTION_TEXT, offsetof(struct comparing_options, granularity), "WHAT",
         .help = "Compare these; by default own-function in compare, and function in diff",
         .choice = diff_granularity_name},
        {"fail-above", 0, OPTION_TEXT, offsetof(struct comparing_options, fail_above), "PERCENT",
         .help = "Exit with 1 when the whole is surely slower by more than this"},
        {0},
    },
};

/* NAN when it is no percentage. */
static double limit_of(const char *text)
{
    char *end;
    double limit = strtod(text, &end);
    return end != text && (!*end || !strcmp(end, "%")) && limit >= 0 && isfinite(limit) ? limit
                                                                                        : NAN;
}

struct error *comparing_check(const struct comparing_options *options)
{
    if (options->fail_above && isnan(limit_of(options->fail_above)))
        return error_new("--fail-above needs a percentage of 0 or more, not '%s'",
                         options->fail_above);
    return NULL;
}

static struct error *open_side(struct query *query, const struct compared *side,
                               struct query_options options)
{
    options.run = side->run ? side->run : options.run;
    return error_wrap(query_open_any(query, side->profile, &options), "%s", side->name);
}

static void add_verdict(const struct comparing_options *options, const struct query_options *query,
                        const struct diff *diff, struct result *table, bool *regressed)
{
    diff_describe(diff, &table->leads);
    table->summary = json_object();
    diff_summarise(table->summary, diff);
    if (!options->fail_above)
        return;
    struct gate gate = gate_decide(diff, limit_of(options->fail_above), query->metric);
    *regressed |= gate.outcome == GATE_FAILED;
    AUTO_FREE char *sentence = gate_describe(&gate, diff);
    result_lead(table, "%s", sentence);
    if (gate.outcome != GATE_PASSED && query->all_rows)
        result_warn(table, "%s", sentence);
    result_summary(table, "gate", json_of_text(gate_outcome_name(gate.outcome)));
    result_summary(table, "runs_needed",
                   json_of_number(gate.runs_needed ? (double)gate.runs_needed : NAN));
}

static struct error *build_table(const struct comparing_options *options,
                                 const struct query_options *query, const struct query *base,
                                 const struct compared *base_side, const struct compared *side,
                                 struct result *table, bool *regressed)
{
    struct query_options same_metric = *query;
    same_metric.metric = base->metric.name;
    AUTO(query_close) struct query new = {0};
    TRY(open_side(&new, side, same_metric));
    AUTO(diff_free) struct diff diff = {0};
    TRY(diff_build(&diff, base, &new, options->granularity));

    add_verdict(options, query, &diff, table, regressed);
    result_summary(table, "base_name", json_of_text(base_side->name));
    result_summary(table, "new_name", json_of_text(side->name));
    const char *granularity = options->granularity ? options->granularity : "function";
    bool is_mark = !strcmp(granularity, "frame") || !strcmp(granularity, "task");
    result_title(table, "%s (%s) against %s (%s), by %s of each %s", side->name,
                 number_of((double)diff.runs[SIDE_NEW], "run", "runs").text, base_side->name,
                 number_of((double)diff.runs[SIDE_BASE], "run", "runs").text,
                 is_mark                        ? "mean length"
                 : !strcmp(granularity, "lock") ? "waiting time"
                                                : metric_title(&diff.metric),
                 strcmp(granularity, "own-function") ? granularity
                                                     : "function, with its library calls");
    diff_columns(table, &diff, options->granularity);
    diff_rows(table, &diff);
    diff_notes(table, &diff);
    return query->sort ? result_sort(table, query->sort) : NULL;
}

struct error *comparing_build(const struct comparing_options *options,
                              const struct query_options *query, const struct compared *sides,
                              size_t count, struct result *result, bool *regressed)
{
    AUTO(query_close) struct query base = {0};
    TRY(open_side(&base, &sides[0], *query));
    if (count == 2)
        return build_table(options, query, &base, &sides[0], &sides[1], result, regressed);

    json_t *summaries = json_array();
    result_summary(result, "comparisons", summaries);
    for (size_t i = 1; i < count; i++) {
        struct result *table = result_section(result, NULL, NULL);
        TRY(build_table(options, query, &base, &sides[0], &sides[i], table, regressed));
        json_array_append(summaries, table->summary);
        if (query->all_rows)
            result_append_rows(result, table, "command", sides[i].name);
        if (i + 1 < count)
            strings_free(&table->notes);
    }
    return NULL;
}
