#include "analysis/counters/event_table.h"

#include "analysis/costs/costs.h"
#include "analysis/costs/ratio_columns.h"
#include "analysis/costs/ratios.h"
#include "query/numbers.h"
#include "store/tables/counters/event_coverage.h"

#include <math.h>

/* Of several runs, the one that was covered least. */
static const struct event_coverage *worst_coverage(const struct query *query, metric_id metric)
{
    const struct event_coverage *worst = NULL;
    table_for_each (row, event_coverage, query->store)
        if (row->metric == metric && query_keeps_run(query, row->run) &&
            (!worst || row->share < worst->share))
            worst = row;
    return worst;
}

static void add_row(struct result *result, const struct query *query,
                    const struct query_metric *metric, const struct event_coverage *coverage)
{
    AUTO(call_tree_free) struct call_tree tree = {0};
    AUTO(vector_free) struct ranked_groups ranked = {0};
    query_tree(query, metric, frame_key_function, NULL, &tree);
    groups_rank(&ranked, query->store, &tree);
    struct amount total = call_tree_total(&tree);

    result_row(result);
    result_text(result, "name", metric->name);
    result_number(result, "total", total.weight);
    result_text(result, "_total", number_amount(total.weight, metric->unit).text);
    result_number(result, "samples", (double)total.count);
    result_number(result, "counted_pct", 100 * coverage->share);
    result_text(result, "modes", coverage->user_only ? "user only" : NULL);
    if (ranked.count && ranked.items[0]->frame.function) {
        result_number(result, "top_pct", 100 * ranked.items[0]->self.weight / total.weight);
        result_text(result, "top", function_name(query->store, ranked.items[0]->frame.function));
    }
}

static void note_ratios(struct result *result, const struct query *query)
{
    AUTO(ratios_free) struct ratios ratios = {0};
    AUTO(buffer_free) struct buffer text = {0};
    ratios_build(&ratios, query, frame_key_function, NULL);
    for (enum ratio_kind kind = 0; kind < RATIO_COUNT; kind++) {
        struct ratio ratio = ratios_overall(&ratios, kind);
        if (isnan(ratio.value) || ratio.thin)
            continue;
        struct number_text value = ratio_text(kind, ratio);
        buffer_printf(&text, "%s%s %s", text.size ? ", " : "", ratio_definitions[kind].title,
                      value.text + strspn(value.text, " "));
    }
    if (text.size)
        result_note(result, "Overall: %s", buffer_text(&text));
}

void event_table(struct result *result, const struct query *query, bool only_asked_for)
{
    static const struct column columns[] = {
        {"name", "Event", .type = COLUMN_TEXT},
        {"total", .type = COLUMN_REAL},
        {"_total", "Total", .type = COLUMN_TEXT},
        {"samples", "Samples", .type = COLUMN_COUNT},
        {"counted_pct", "Counted", .type = COLUMN_PERCENT},
        {"modes", "Modes", COLUMN_TEXT, .optional = 1},
        {"top_pct", "Most", .type = COLUMN_PERCENT},
        {"top", "In", .type = COLUMN_NAME},
    };
    const struct store *store = query->store;
    result_columns(result, columns, LENGTH(columns));
    table_for_each (coverage, event_coverage, store) {
        const char *name = text_at(store, metric_at(store, coverage->metric)->name);
        struct query_metric metric;
        if ((coverage->asked_for || !only_asked_for) &&
            coverage == worst_coverage(query, coverage->metric) &&
            query_find_metric(query, name, &metric))
            add_row(result, query, &metric, coverage);
    }
    note_ratios(result, query);
}
