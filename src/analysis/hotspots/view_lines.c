#include "analysis/costs/costs.h"
#include "base/string_map.h"
#include "base/system/file.h"
#include "table/view.h"

#include <math.h>

static uint64_t key_of_line(void *keys, const struct store *store, const struct frame *frame)
{
    const struct site *site = site_at(store, frame->site);
    return string_map_intern(keys, NUMBERS_KEY(site->file, site->line, frame->function));
}

static struct error *build(const struct query *query, struct result *result)
{
    static const struct column columns[] = {
        {"_place", "Line", .type = COLUMN_PATH},
        {"file", .type = COLUMN_PATH},
        {"line", .type = COLUMN_ID},
    };
    const struct store *store = query->store;
    AUTO(string_map_free) struct string_map keys = {0};
    AUTO(costs_free) struct costs costs = {0};
    costs_build(&costs, query, key_of_line, &keys);
    cost_columns(result, query, &costs.ratios);
    result_columns(result, columns, LENGTH(columns));
    function_columns(result);

    AUTO(vector_free) struct ranked_groups ranked = {0};
    groups_rank(&ranked, store, &costs.tree);
    double without_line = 0;
    vector_for_each (group, &ranked) {
        const struct site *site = site_at(store, (*group)->frame.site);
        const char *file = text_at(store, site->file);
        cost_row(result, &costs, *group);
        AUTO_FREE char *place = site->line ? xformat("%s:%u", path_base(file), site->line) : NULL;
        result_text(result, "_place", place ? place : path_base(file));
        result_text(result, "file", file);
        result_number(result, "line", site->line ? (double)site->line : NAN);
        function_cells(result, store, &(*group)->frame);
        if (!site->line && function_at(store, site->function)->kind != FUNCTION_MARKER)
            without_line += (*group)->self.weight;
    }
    struct amount whole = call_tree_total(&costs.tree);
    if (without_line > 0.05 * whole.weight)
        result_warn(result,
                    "%.0f%% is in code without line numbers. Build it with -g, or install its "
                    "debug symbols.",
                    100 * without_line / whole.weight);
    view_title(result, "Lines", &query->metric, whole);
    result->text_limit = 30;
    return NULL;
}

const struct view view_lines = {
    .name = "lines",
    .summary = "Each source line",
    .needs = NEEDS_SUMS,
    .build = build,
};
