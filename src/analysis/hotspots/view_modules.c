#include "analysis/costs/costs.h"
#include "table/view.h"

/* A frame without a module, such as [kernel], stands for itself. */
static uint64_t key_of_module(void *context, const struct store *store, const struct frame *frame)
{
    (void)context;
    const struct function *function = function_at(store, frame->function);
    if (function->module)
        return function->module;
    return map_key_pair(1, function->kind == FUNCTION_MARKER ? frame->function : 0);
}

static struct error *build(const struct query *query, struct result *result)
{
    static const struct column columns[] = {
        {"name", "Module", .type = COLUMN_TEXT},
        {"path", "Path", COLUMN_PATH, .optional = 8},
        {"build_id", .type = COLUMN_TEXT},
    };
    const struct store *store = query->store;
    AUTO(costs_free) struct costs costs = {0};
    costs_build(&costs, query, key_of_module, NULL);
    cost_columns(result, query, &costs.ratios);
    result_columns(result, columns, LENGTH(columns));

    AUTO(vector_free) struct ranked_groups ranked = {0};
    groups_rank(&ranked, store, &costs.tree);
    vector_for_each (group, &ranked) {
        function_id id = (*group)->frame.function;
        const struct function *function = function_at(store, id);
        const struct module *module = module_at(store, function->module);
        cost_row(result, &costs, *group);
        result_text(result, "name",
                    !id                                 ? MARKER_HIDDEN
                    : module->path                      ? function_module_name(store, id)
                    : function->kind == FUNCTION_MARKER ? function_name(store, id)
                                                        : MARKER_UNKNOWN);
        result_text(result, "path", text_at(store, module->path));
        result_text(result, "build_id", text_at(store, module->build_id));
    }
    view_title(result, "Modules", &query->metric, call_tree_total(&costs.tree));
    result->text_limit = 30;
    return NULL;
}

const struct view view_modules = {
    .name = "modules",
    .summary = "Each program and library",
    .needs = NEEDS_SUMS,
    .build = build,
};
