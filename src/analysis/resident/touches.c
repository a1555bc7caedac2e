#include "analysis/resident/leads.h"
#include "query/numbers.h"
#include "query/own_code.h"
#include "store/tables/resident/resident_part.h"

static int by_own_bytes(const void *first, const void *second)
{
    const struct group *a = first, *b = second;
    return a->self.weight != b->self.weight ? COMPARE(b->self.weight, a->self.weight)
                                            : COMPARE(a->key, b->key);
}

void resident_add_touches(const struct query *query, size_t most_rows, struct result *result)
{
    const struct store *store = query->store;
    struct query_metric touched;
    if (!query_find_metric(query, METRIC_TOUCHED, &touched))
        return;
    AUTO(histogram_free) struct stack_histogram whole = {0}, own = {0};
    histogram_add_query(&whole, query, &touched);
    histogram_add_own(&own, store, query_own_calls(query), &whole);
    AUTO(call_tree_free) struct call_tree tree = {0};
    call_tree_build(&tree, query, &own, frame_key_function, NULL);
    struct amount total = call_tree_total(&tree);
    if (total.weight <= 0)
        return;

    static const struct column columns[] = {
        {"touched_pct", "Share", .type = COLUMN_SHARE},
        {"bytes", "Touched", .type = COLUMN_BYTES},
        {"name", "Function", .type = COLUMN_NAME},
    };
    struct result *section = result_section(result, "touches", "Who first touched new pages");
    result_columns(section, columns, LENGTH(columns));
    vector_sort(&tree.groups, by_own_bytes);
    vector_for_each (group, &tree.groups) {
        if (section->rows.count == most_rows || group->self.weight < total.weight / 100)
            break;
        result_row(section);
        result_share(section, "touched_pct", amount_share(group->self, total));
        result_number(section, "bytes", group->self.weight);
        result_text(section, "name", function_name(store, group->frame.function));
    }
    result_note(section,
                "Of %s, with pages that were given back since (--metric " METRIC_TOUCHED ").",
                number_bytes(total.weight).text);
}
