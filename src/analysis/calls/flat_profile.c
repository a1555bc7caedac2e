#include "analysis/calls/flat_profile.h"

#include "analysis/calls/edge_totals.h"
#include "query/numbers.h"
#include "store/tables/calls/edge.h"
#include "store/tables/calls/uncounted.h"
#include "table/print/terminal.h"

#include <math.h>

enum {
    MOST_NAMED = 8,
    LONGEST_NAME = 40,
};

/* A count run may be read together with recordings that only sampled. */
static double timed_runs_for_each_counted(const struct query *query)
{
    const struct store *store = query->store;
    AUTO_FREE bool *has_calls = xcalloc(run_end(store), sizeof *has_calls);
    metric_id calls = metric_find(store, METRIC_CALLS);
    table_for_each (edge, edge, store)
        has_calls[edge->run] |= edge->metric == calls;
    AUTO_FREE bool *measured = query_runs_with_metric(query);
    double counted = 0, timed = 0;
    for (run_id id = 1; id < run_end(store); id++) {
        counted += query_keeps_run(query, id) && has_calls[id];
        timed += query_keeps_run(query, id) && measured[id];
    }
    return counted > 0 ? timed / counted : 1;
}

void flat_profile_open(struct flat_profile *flat, const struct query *query, struct call_tree *tree)
{
    const struct store *store = query->store;
    *flat = (struct flat_profile){query, .calls = query_call_counts(query)};
    if (!flat->calls)
        return;
    call_tree_add_called(tree, query, flat->calls);
    flat->runs_ratio = timed_runs_for_each_counted(query);
    flat->reasons = xcalloc(function_end(store), sizeof *flat->reasons);
    bool by_stack = query->options.focus || query->options.ignore;
    table_for_each (uncounted, uncounted, store) {
        function_id id = uncounted->function;
        if (!id || !query_keeps_run(query, uncounted->run) || query_hides(query, id))
            continue;
        flat->reasons[id] = uncounted->reason;
        if (!by_stack)
            call_tree_add_group(
                tree, id,
                &(struct frame){.function = id,
                                .inlined = uncounted->is_inlined && isnan(flat->calls[id])});
    }
}

void flat_profile_free(struct flat_profile *flat)
{
    free(flat->calls);
    free(flat->reasons);
}

static bool metric_is_calls(const struct flat_profile *flat)
{
    return !strcmp(flat->query->metric.name, METRIC_CALLS);
}

void flat_profile_columns(const struct flat_profile *flat, struct result *result)
{
    const struct column calls = {"calls", metric_is_calls(flat) ? NULL : "Calls",
                                 .type = COLUMN_COUNT};
    static const struct column columns[] = {
        {"cumulative", "Cumulative", COLUMN_AMOUNT, .optional = 3},
        {"self_per_call", "Self/call", .type = COLUMN_AMOUNT},
        {"total_per_call", "Total/call", COLUMN_AMOUNT, .optional = 3},
        {"not_counted", .type = COLUMN_TEXT},
    };
    result_columns(result, &calls, 1);
    if (flat->calls)
        result_columns(result, columns, LENGTH(columns));
}

void flat_profile_cells(struct flat_profile *flat, const struct group *group, struct result *result)
{
    if (!flat->calls)
        return;
    const struct query *query = flat->query;
    double calls = flat->calls[group->frame.function];
    text_id reason = flat->reasons[group->frame.function];
    flat->cumulative += group->self.weight;
    result_number(result, "calls", calls);
    result_number(result, "cumulative", query->options.sort ? NAN : flat->cumulative);
    /* Calls cover whole runs, and leave the inlined copies out. */
    if (!metric_is_calls(flat) && !query_is_narrowed(query) && !group->ever_inlined &&
        group->total.weight != 0) {
        result_number(result, "self_per_call", group->self.weight / calls / flat->runs_ratio);
        result_number(result, "total_per_call", group->total.weight / calls / flat->runs_ratio);
    }
    result_text(result, "not_counted", text_at(query->store, reason));
    struct row *row = vector_last(&result->rows);
    if (!row->suffix && (reason || group->ever_inlined))
        row->suffix = xstrdup(isnan(calls) && reason ? "(not counted)" : "(also inlined)");
}

struct name_list {
    struct buffer text;
    size_t count;
};

static void name_list_add(struct name_list *list, const char *name, const char *aside)
{
    if (++list->count > MOST_NAMED)
        return;
    AUTO_FREE char *fitted = text_fit_name(name, LONGEST_NAME);
    buffer_printf(&list->text, "%s%s (%s)", list->count > 1 ? ", " : "", fitted, aside);
}

static void name_list_note(struct name_list *list, const char *title, struct result *result)
{
    if (list->count > MOST_NAMED)
        buffer_printf(&list->text, " and %zu more", list->count - MOST_NAMED);
    if (list->count)
        result_note(result, "%s: %s.", title, buffer_text(&list->text));
    buffer_free(&list->text);
}

struct unsampled_function {
    double calls;
    function_id id;
};

static int most_called_first(const void *one, const void *other)
{
    const struct unsampled_function *a = one, *b = other;
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : COMPARE(a->id, b->id);
}

void flat_profile_notes(const struct flat_profile *flat, const struct call_tree *tree,
                        struct result *result)
{
    if (!flat->calls)
        return;
    const struct query *query = flat->query;
    struct amount whole = call_tree_total(tree);
    struct name_list unsampled = {0}, uncounted = {0};
    AUTO(vector_free) struct VECTOR(struct unsampled_function) ranked = {0};
    vector_for_each (group, &tree->groups) {
        function_id id = group->frame.function;
        const char *name = function_name(query->store, id);
        if (flat->calls[id] > 0 && group->total.weight == 0 && whole.count &&
            !query_is_narrowed(query))
            vector_push(&ranked, (struct unsampled_function){flat->calls[id], id});
        else if (isnan(flat->calls[id]) && flat->reasons[id] && !group->frame.inlined)
            name_list_add(&uncounted, name, text_at(query->store, flat->reasons[id]));
        else if (function_is_marker(query->store, id, MARKER_COUNTING))
            result_note(result,
                        "Counting itself took %s (%.0f%%). That is under " MARKER_COUNTING
                        ", and in no function's time.",
                        number_amount(group->self.weight, query->metric.unit).text,
                        100 * group->self.weight / whole.weight);
    }
    vector_sort(&ranked, most_called_first);
    vector_for_each (function, &ranked)
        name_list_add(&unsampled, function_name(query->store, function->id),
                      number_of(function->calls, "call", "calls").text);
    name_list_note(&unsampled, "Ran but never sampled", result);
    name_list_note(&uncounted, "Not counted", result);
    if (query_is_narrowed(query))
        result_note(result, "Calls are counted over whole runs, whatever else is filtered.");
}
