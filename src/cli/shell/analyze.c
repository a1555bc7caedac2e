/* Views of the loaded profile. `analyze` chooses them by the plan, and keeps the selected rows. */
#include "base/text/pattern.h"

#include "analysis/critical/metric.h"
#include "cli/shell/shell.h"
#include "report/views.h"
#include "table/view.h"

#include <limits.h>

static const char *const view_of_kind[] = {"functions", "loops", "regions", "blocks"};

/* The shell's settings, under the options of one command. */
struct request {
    struct query_options query;
    struct print_options print;
};

static struct error *read_request(const struct shell *shell, char **words, struct request *request,
                                  struct words *operands)
{
    static const struct option_use uses[] = {{&query_option_group, offsetof(struct request, query)},
                                             {&print_option_group, offsetof(struct request, print)},
                                             {0}};
    *request = (struct request){shell->reading.query, shell->print};
    TRY(options_parse(uses, words, false, request, operands));
    request->query.all_rows = !print_is_for_people(&request->print);
    return shell_need_profile(shell);
}

/* A word that is no option is a function to focus on. */
struct error *shell_view(struct shell *shell, const char *view, char **words)
{
    struct request request;
    AUTO(vector_free) struct words operands = {0};
    TRY(read_request(shell, words, &request, &operands));
    AUTO_FREE char *focus = names_pattern((char *const *)operands.items, operands.count);
    if (operands.count)
        request.query.focus = focus;
    AUTO(query_close) struct query query = {0};
    AUTO(result_free) struct result result = {0};
    TRY(query_open_any(&query, &shell->profile, &request.query));
    TRY(view_build(view, &query, &result));
    return reading_print(&query, &result, &request.print);
}

static const struct cell *cell_of(const struct result *result, const struct row *row,
                                  const char *key, bool as_text)
{
    vector_for_each (column, &result->columns)
        if (!strcmp(column->key, key) && column_holds_text(column->type) == as_text) {
            const struct cell *cell =
                result_cell(result, row, (size_t)(column - result->columns.items));
            return cell->is_set ? cell : NULL;
        }
    return NULL;
}

/* A function reaches from its declaration to the last of its lines that the profile knows. */
static void add_functions_at_lines(const struct store *store, const struct choice *choice,
                                   struct strings *names)
{
    AUTO(map_free) struct map added = {0};
    table_for_each (site, site, store) {
        const struct function *function = function_at(store, site->function);
        bool from_start = function->line && function->file == site->file;
        uint32_t first = from_start ? LESSER(function->line, site->line) : site->line;
        if (choice_meets_lines(choice, text_at(store, site->file), first, site->line) &&
            !map_insert(&added, site->function)->value++)
            vector_push(names, xstrdup(function_name(store, site->function)));
    }
}

static bool is_chosen(const struct result *result, const struct row *row,
                      const struct choice *choice, const struct pattern *names)
{
    static const char *const name_keys[] = {"name", "function", "inlined"};
    for (size_t i = 0; names && i < LENGTH(name_keys); i++) {
        const struct cell *name = cell_of(result, row, name_keys[i], true);
        if (name && pattern_matches(names, name->text))
            return true;
    }
    const struct cell *file = cell_of(result, row, "file", true);
    const struct cell *line = cell_of(result, row, "line", false);
    return file && line &&
           choice_meets_lines(choice, file->text, (uint32_t)line->number, (uint32_t)line->number);
}

static void keep_chosen(struct result *result, const struct store *store, enum region_kind kind,
                        const struct choice *choice, bool is_graph)
{
    AUTO(strings_free) struct strings names = {0};
    vector_for_each (name, &choice->names)
        vector_push(&names, xstrdup(*name));
    if (kind == REGION_ROUTINE)
        add_functions_at_lines(store, choice, &names);
    AUTO_FREE char *text = names_pattern(names.items, names.count);
    AUTO(pattern_free) struct pattern pattern = {0};
    pattern_compile(&pattern, text);

    /* The other rows go to a result of their own, to be freed with it. */
    AUTO(result_free) struct result dropped = {0};
    result_columns(&dropped, result->columns.items, result->columns.count);
    vector_for_each (cell, &result->cells)
        vector_push(&dropped.cells, *cell);
    size_t kept = 0;
    bool keeps = false;
    vector_for_each (row, &result->rows) {
        row->minor = false;
        if (!row->depth || !is_graph) /* a function's callers and callees go with it */
            keeps = is_chosen(result, row, choice, names.count ? &pattern : NULL);
        if (keeps)
            result->rows.items[kept++] = *row;
        else
            vector_push(&dropped.rows, *row);
    }
    result->rows.count = kept;
    result->text_limit = 0;
    result->is_tree &= is_graph;
    result->limits_itself = false;
    vector_for_each (column, &result->columns)
        if (!strcmp(column->key, "cumulative")) /* of rows that are gone */
            column->title = NULL;
    result_note(result, "%s selected; shares are of the whole profile.",
                kept ? "Only these are" : "Nothing that was measured is");
}

struct analysis {
    const struct shell *shell;
    struct request request;
    struct result result;
    bool has_first;
};

/* Tables after the first are its sections. */
static struct error *add_table(struct analysis *analysis, enum region_kind kind, const char *view,
                               const char *metric)
{
    const struct shell *shell = analysis->shell;
    struct query_options options = analysis->request.query;
    const struct choice *choice = &shell->plan.choices[kind];
    bool is_graph = view != view_of_kind[kind];
    bool is_narrowed = choice->names.count || choice->lines.count;
    options.metric = metric;
    if (is_narrowed) /* the user's limit applies to the rows that are left */
        options.limit = LONG_MAX;
    AUTO(query_close) struct query query = {0};
    TRY(query_open_any(&query, &shell->profile, &options));
    AUTO_FREE char *key = xformat("%s_%s", view, query.metric.name);
    struct result *table =
        analysis->has_first ? result_section(&analysis->result, key, "") : &analysis->result;
    TRY(view_build(view, &query, table));
    if (is_narrowed)
        keep_chosen(table, query.store, kind, choice, is_graph);
    if (analysis->has_first)
        strings_free(&table->warnings);
    analysis->has_first = true;
    return NULL;
}

static bool is_event(const struct store *store, const struct metric *metric)
{
    const char *name = text_at(store, metric->name);
    return metric->quality == QUALITY_SAMPLED && strcmp(name, METRIC_CPU) != 0 &&
           strcmp(name, METRIC_WAIT) != 0;
}

static struct error *add_tables(struct analysis *analysis, enum region_kind kind)
{
    const struct plan *plan = &analysis->shell->plan;
    const struct store *store = analysis->shell->profile.store;
    const char *asked = analysis->request.query.metric, *metric = asked;
    if (!asked && !plan_collects(plan, COLLECT_CPU) && plan_collects(plan, COLLECT_WALL_CLOCK) &&
        metric_find(store, METRIC_WAIT))
        metric = METRIC_WALL;
    TRY(add_table(analysis, kind, view_of_kind[kind], metric));
    table_for_each (event, metric, store)
        if (!asked && kind != REGION_PARALLEL && plan_collects(plan, COLLECT_EVENTS) &&
            is_event(store, event))
            TRY(add_table(analysis, kind, view_of_kind[kind], text_at(store, event->name)));
    if (kind == REGION_ROUTINE && plan_collects(plan, COLLECT_CALL_GRAPH))
        TRY(add_table(analysis, kind, "graph", metric));
    return NULL;
}

static struct error *analyze(struct analysis *analysis, const struct words *kinds)
{
    const struct shell *shell = analysis->shell;
    enum region_kind kind;
    vector_for_each (word, kinds) {
        TRY(region_kind_find(*word, &kind));
        TRY(add_tables(analysis, kind));
    }
    for (kind = 0; !kinds->count && kind < REGION_KIND_COUNT; kind++)
        if (plan_selects(&shell->plan, kind))
            TRY(add_tables(analysis, kind));
    const char *format = analysis->request.print.format;
    if (analysis->result.sections.count && format && !strcmp(format, "csv"))
        result_warn(&analysis->result,
                    "CSV holds only the first table. Analyze one kind at a time.");
    struct query printed = {.profile = &shell->profile, .options = analysis->request.query};
    return reading_print(&printed, &analysis->result, &analysis->request.print);
}

struct error *shell_analyze(struct shell *shell, char **words)
{
    struct analysis analysis = {.shell = shell};
    AUTO(vector_free) struct words kinds = {0};
    TRY(read_request(shell, words, &analysis.request, &kinds));
    struct error *error = analyze(&analysis, &kinds);
    result_free(&analysis.result);
    return error;
}
