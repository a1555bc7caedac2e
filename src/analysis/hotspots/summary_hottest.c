/* The functions with the most time of their own. */
#include "analysis/costs/costs.h"
#include "table/print/terminal.h"
#include "table/summary_part.h"
#include "table/view.h"

enum {
    MOST_ROWS = 8,
    FEWEST_ROWS = 3,
    LONGEST_NAME = 60,
};

static void add(const struct query *query, struct result *summary)
{
    static const struct column columns[] = {
        {"self", "Self", .type = COLUMN_AMOUNT},
        {"self_pct", "Share", COLUMN_SHARE, .bar = true},
        {"total", "Total", COLUMN_AMOUNT, .optional = 1},
    };
    AUTO(call_tree_free) struct call_tree tree = {0};
    query_tree(query, &query->metric, frame_key_function, NULL, &tree);
    AUTO(vector_free) struct ranked_groups ranked = {0};
    groups_rank(&ranked, query->store, &tree);
    struct amount whole = call_tree_total(&tree);
    if (!ranked.count ||
        (ranked.count == 1 &&
         function_is_marker(query->store, ranked.items[0]->frame.function, MARKER_UNSAMPLED)))
        return;

    AUTO_FREE char *title = xformat("Hottest functions, by %s", metric_title(&query->metric));
    struct result *section = result_section(summary, NULL, title);
    result_columns(section, columns, LENGTH(columns));
    function_columns(section);
    for (size_t i = 0; i < LESSER(ranked.count, MOST_ROWS); i++) {
        const struct group *group = ranked.items[i];
        if (!(group->self.weight > (i < FEWEST_ROWS ? 0.002 : 0.005) * whole.weight) && i)
            break;
        result_row(section);
        result_number(section, "self", group->self.weight);
        result_share(section, "self_pct", amount_share(group->self, whole));
        result_number(section, "total", group->total.weight);
        function_cells(section, query->store, &group->frame);
        AUTO_FREE char *name =
            text_fit_name(function_name(query->store, group->frame.function), LONGEST_NAME);
        result_text(section, "name", name);
    }
}

const struct summary_part summary_hottest = {.order = 10, .add = add};
