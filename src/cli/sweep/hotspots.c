/* Each variant's hottest functions, waits and loops. */
#include "analysis/code/loops.h"
#include "analysis/costs/costs.h"
#include "analysis/waits/wait_table.h"
#include "base/system/file.h"
#include "cli/sweep/report.h"
#include "query/numbers.h"
#include "table/print/terminal.h"

#include <math.h>

#define LEAST_SHARE 0.03

enum {
    MOST_NAMED = 3,
    MOST_REMARKS = 4,
    LONGEST_NAME = 32,
};

static void add_hottest(struct result *result, const struct variant *variant)
{
    const struct query *query = &variant->query;
    AUTO(call_tree_free) struct call_tree tree = {0};
    query_tree(query, &query->metric, frame_key_function, NULL, &tree);
    AUTO(vector_free) struct ranked_groups ranked = {0};
    groups_rank(&ranked, query->store, &tree);
    AUTO(buffer_free) struct buffer line = {0};
    json_t *list = json_array();
    for (size_t i = 0; i < LESSER(ranked.count, MOST_NAMED); i++) {
        double self = ranked.items[i]->self.weight,
               percent = 100 * self / call_tree_total(&tree).weight;
        if (i && percent < 100 * LEAST_SHARE)
            break;
        const char *name = function_name(query->store, ranked.items[i]->frame.function);
        AUTO_FREE char *fitted = text_fit_name(name, LONGEST_NAME);
        buffer_printf(&line, "%s%s %.0f%%", i ? ", " : "", fitted, percent);
        json_array_append_new(list, json_pack("{soso}", "name", json_of_text(name), "self_pct",
                                              json_of_number(round(100 * percent) / 100)));
    }
    result_json(result, "hottest", list);
    if (line.size)
        result_detail(result, "hottest: %s", buffer_text(&line));
}

static void add_waits(struct result *result, const struct variant *variant)
{
    const struct query *query = &variant->query;
    AUTO(timeline_free) struct timeline timeline = {0};
    AUTO(wait_groups_free) struct wait_groups groups = {0};
    timeline_build(&timeline, query->store);
    query_waits(query, &timeline, &groups);
    AUTO(buffer_free) struct buffer line = {0};
    json_t *list = json_array();
    double runs = (double)variant->wall.runs;
    vector_for_each (group, &groups) {
        if (group->idle || group->delay_ns / runs < LEAST_SHARE * variant->wall.mean ||
            json_array_size(list) == MOST_NAMED)
            continue;
        const char *name = group->function && group->kind != WAIT_RUNNABLE
                               ? function_name(query->store, group->function)
                               : NULL;
        AUTO_FREE char *what = wait_describe(group->kind, group->object);
        AUTO_FREE char *fitted = text_fit_name(name ? name : "", LONGEST_NAME);
        buffer_printf(&line, "%s%s for %s%s%s", line.size ? ", " : "",
                      number_time(group->wait_ns / runs).text, what, name ? " in " : "", fitted);
        json_array_append_new(list, json_pack("{sososo}", "name", json_of_text(name), "kind",
                                              json_of_text(wait_kind_name(group->kind)), "wait_us",
                                              json_of_time(group->wait_ns / runs)));
    }
    result_json(result, "waits", list);
    if (line.size)
        result_detail(result, "waits: %s", buffer_text(&line));
}

void sweep_add_profile(struct result *result, const struct variant *variant)
{
    add_hottest(result, variant);
    add_waits(result, variant);
}

static void add_remarks(struct result *table, const struct remarks *remarks,
                        const struct loop_info *loop)
{
    json_t *list = json_array();
    AUTO(strings_free) struct strings said = {0};
    remarks_on_loop(remarks, loop, &said);
    vector_for_each (text, &said) {
        json_array_append_new(list, json_of_text(*text));
        if (text - said.items < MOST_REMARKS)
            result_detail(table, "%s", *text);
    }
    result_json(table, "remarks", list);
}

static int by_own_cost(const void *first, const void *second)
{
    const struct loop_cost *a = first, *b = second;
    int order = COMPARE(b->self.weight, a->self.weight);
    return order ? order : COMPARE(a->loop, b->loop);
}

/* A loop is charged without its inner loops here, so that the innermost ones come first. */
static void add_loops(struct result *table, const struct variant *variant)
{
    const struct query *query = &variant->query;
    AUTO(auto_code_index) struct code_index *index = code_index_new(query);
    AUTO(loop_costs_free) struct loop_costs costs = {0};
    query_loops(index, &query->metric, &costs);
    AUTO(vector_free) struct VECTOR(struct loop_cost) own = {0};
    vector_reserve(&own, costs.rows.count);
    vector_for_each (cost, &costs.rows)
        vector_push(&own, *cost);
    vector_for_each (cost, &costs.rows) {
        const struct loop_cost *outer =
            loop_costs_find(&costs, loop_get(index, cost->loop)->parent);
        if (outer)
            own.items[outer - costs.rows.items].self.weight -= cost->self.weight;
    }
    vector_sort(&own, by_own_cost);
    for (size_t i = 0; i < LESSER(own.count, MOST_NAMED) &&
                       own.items[i].self.weight >= LEAST_SHARE * costs.whole.weight;
         i++) {
        const struct loop_info *loop = loop_get(index, own.items[i].loop);
        AUTO_FREE char *place =
            loop->file ? xformat("%s:%u", path_base(loop->file), loop->line) : NULL;
        result_row(table);
        result_text(table, "variant", variant->name);
        result_number(table, "self", own.items[i].self.weight / (double)variant->wall.runs);
        result_number(table, "self_pct", 100 * own.items[i].self.weight / costs.whole.weight);
        result_text(table, "_place", place);
        result_text(table, "function", function_name(query->store, loop->function));
        result_text(table, "file", loop->file);
        result_number(table, "line", loop->line ? (double)loop->line : NAN);
        add_remarks(table, &variant->remarks, loop);
    }
}

void sweep_add_loops(struct result *result, const struct variant *variants, size_t count)
{
    static const struct column columns[] = {
        {"variant", "Variant", .type = COLUMN_TEXT},
        {"self", "Self", .type = COLUMN_AMOUNT},
        {"self_pct", "Share", .type = COLUMN_PERCENT},
        {"_place", "Loop at", .type = COLUMN_PATH},
        {"function", "Function", .type = COLUMN_NAME},
        {"file", .type = COLUMN_PATH},
        {"line", .type = COLUMN_ID},
        {"remarks", .type = COLUMN_JSON},
    };
    if (!variants->flags && !variants->compiler)
        return;
    struct result *table = result_section(result, "loops", NULL);
    result_columns(table, columns, LENGTH(columns));
    for (size_t i = 0; i < count; i++)
        if (variants[i].build == i)
            add_loops(table, &variants[i]);
    if (table->rows.count)
        result_title(table, "Hot loops, and what the compiler said of them");
}
