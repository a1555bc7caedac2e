/* The program's own functions with the most time, that of the libraries which they call included.
 */
#include "analysis/costs/costs.h"
#include "base/system/file.h"
#include "query/own_code.h"
#include "table/print/terminal.h"
#include "table/summary_part.h"
#include "table/view.h"

enum {
    MOST_ROWS = 8,
    FEWEST_ROWS = 3,
    LONGEST_NAME = 60,
    LONGEST_CALLEE = 28,
};

#define WORTH_NAMING 0.2 /* of a function's time, that in one callee */

struct own_function {
    function_id function;
    struct amount amount;
    struct histogram_entry heaviest;
    struct map lines, callees; /* weights, by site and by function */
};

struct own_functions VECTOR(struct own_function);

static void own_functions_free(struct own_functions *functions)
{
    vector_for_each (function, functions) {
        map_free(&function->lines);
        map_free(&function->callees);
    }
    vector_free(functions);
}

/* As a stack is shown: a function that --hide or --no-inline leaves out passes its time outward. */
static site_id shown_site(const struct query *query, stack_id stack, site_id own,
                          struct frames *frames)
{
    for (; stack; stack = stack_at(query->store, stack)->caller, own = 0) {
        frames->count = 0;
        query_location_frames(query, stack_at(query->store, stack)->location, frames);
        for (size_t i = frames->count; i--;)
            if (!i || !own || !site_is_inlined_library(query->store, frames->items[i].site))
                return frames->items[i].site;
    }
    return 0;
}

static void add_up(const struct query *query, const struct stack_histogram *histogram,
                   struct own_functions *functions)
{
    const struct store *store = query->store;
    const struct own_call *calls = query_own_calls(query);
    AUTO(map_free) struct map index_of_function = {0}, site_of_line = {0};
    AUTO(vector_free) struct frames frames = {0};
    vector_reserve(functions, 1);
    vector_for_each (entry, &histogram->entries) {
        const struct own_call *call = &calls[entry->stack];
        site_id id = shown_site(query, call->stack ?: entry->stack, call->site, &frames);
        const struct site *site = site_at(store, id);
        struct map_entry *index = map_insert(&index_of_function, site->function);
        if (!index->value) {
            vector_push(functions, (struct own_function){.function = site->function});
            index->value = functions->count;
        }
        struct own_function *function = &functions->items[index->value - 1];
        amount_add(&function->amount, entry->amount);
        if (entry->amount.weight > function->heaviest.amount.weight)
            function->heaviest = *entry;
        struct map_entry *line =
            map_insert(&site_of_line, map_key_pair(site->function, site->line));
        line->value = line->value ?: id;
        if (site->line)
            map_insert(&function->lines, line->value)->value += (uint64_t)entry->amount.weight;
        if (call->callee && !query_hides(query, call->callee))
            map_insert(&function->callees, call->callee)->value += (uint64_t)entry->amount.weight;
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const struct own_function *a = left, *b = right;
    return COMPARE(b->amount.weight, a->amount.weight) ?: COMPARE(a->function, b->function);
}

static struct map_entry heaviest_entry(const struct map *weights)
{
    struct map_entry best = {0};
    map_for_each (entry, weights)
        if (entry->value > best.value || (entry->value == best.value && entry->key < best.key))
            best = *entry;
    return best;
}

static void add_row(struct result *section, const struct store *store,
                    const struct own_function *row, struct amount whole)
{
    result_row(section);
    result_number(section, "self", row->amount.weight);
    result_share(section, "self_pct", amount_share(row->amount, whole));
    AUTO_FREE char *name =
        function_at(store, row->function)->kind == FUNCTION_UNNAMED
            ? function_in_sentence(store, row->function, row->heaviest.stack)
            : text_fit_name(row->function ? function_name(store, row->function) : MARKER_HIDDEN,
                            LONGEST_NAME);
    result_text(section, "name", name);
    const struct site *site = site_at(store, (site_id)heaviest_entry(&row->lines).key);
    AUTO_FREE char *place =
        site->line ? xformat("%s:%u", path_base(text_at(store, site->file)), site->line) : NULL;
    result_text(section, "place", place ?: function_module_name(store, row->function));
    struct map_entry callee = heaviest_entry(&row->callees);
    if (!((double)callee.value >= WORTH_NAMING * row->amount.weight) || !callee.value)
        return;
    AUTO_FREE char *called = name_as_called(function_name(store, (function_id)callee.key));
    AUTO_FREE char *fitted = text_fit_name(called, LONGEST_CALLEE);
    AUTO_FREE char *text =
        xformat("%.0f%% in %s", 100 * (double)callee.value / row->amount.weight, fitted);
    result_text(section, "callee", text);
}

static void add(const struct query *query, struct result *summary)
{
    static const struct column columns[] = {
        {"self", "Own", .type = COLUMN_AMOUNT},
        {"self_pct", "Share", COLUMN_SHARE, .bar = true},
        {"name", "Function", .type = COLUMN_NAME},
        {"place", "Where", COLUMN_PATH, .optional = 1},
        {"callee", "Of that", COLUMN_TEXT, .optional = 2},
    };
    AUTO(histogram_free) struct stack_histogram histogram = {0};
    histogram_add_query(&histogram, query, &query->metric);
    AUTO(own_functions_free) struct own_functions functions = {0};
    add_up(query, &histogram, &functions);
    vector_sort(&functions, heaviest_first);
    if (!functions.count ||
        (functions.count == 1 &&
         function_is_marker(query->store, functions.items->function, MARKER_UNSAMPLED)))
        return;

    AUTO_FREE char *title =
        xformat("Hottest functions, by %s, with their library calls", metric_title(&query->metric));
    struct result *section = result_section(summary, NULL, title);
    result_columns(section, columns, LENGTH(columns));
    for (size_t i = 0; i < LESSER(functions.count, MOST_ROWS); i++) {
        double least = (i < FEWEST_ROWS ? 0.002 : 0.005) * histogram.total.weight;
        if (i && !(functions.items[i].amount.weight > least))
            break;
        add_row(section, query->store, &functions.items[i], histogram.total);
    }
}

const struct summary_part summary_hottest = {.order = 10, .add = add};
