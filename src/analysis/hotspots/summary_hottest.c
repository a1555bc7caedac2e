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
    struct map callees; /* weights, by function */
};

struct own_functions VECTOR(struct own_function);

static void own_functions_free(struct own_functions *functions)
{
    vector_for_each (function, functions)
        map_free(&function->callees);
    vector_free(functions);
}

/* As a stack is shown: a function that --hide or --no-inline leaves out passes its time outward. */
static site_id shown_site(const struct query *query, stack_id stack, site_id own,
                          struct frames *frames)
{
    if (own && !query->options.hide && !query->options.no_inline)
        return own;
    for (; stack; stack = stack_at(query->store, stack)->caller, own = 0) {
        frames->count = 0;
        query_location_frames(query, stack_at(query->store, stack)->location, frames);
        for (size_t i = frames->count; i--;)
            if (!i || !own || !site_is_inlined_library(query->store, frames->items[i].site))
                return frames->items[i].site;
    }
    return 0;
}

/* The time of one site. */
struct own_site {
    site_id id;
    function_id function;
    uint64_t weight;
};

struct own_sites VECTOR(struct own_site);

static void add_up(const struct query *query, const struct stack_histogram *histogram,
                   struct own_functions *functions, struct own_sites *sites)
{
    const struct store *store = query->store;
    const struct own_call *calls = query_own_calls(query);
    /* Each holds an index plus one. */
    AUTO_FREE uint32_t *of_function = xcalloc(function_end(store), sizeof *of_function),
                       *of_site = xcalloc(site_end(store), sizeof *of_site);
    AUTO(vector_free) struct frames frames = {0};
    vector_reserve(functions, 1);
    vector_reserve(sites, 1);
    vector_for_each (entry, &histogram->entries) {
        const struct own_call *call = &calls[entry->stack];
        site_id id = shown_site(query, call->stack ?: entry->stack, call->site, &frames);
        if (!of_site[id]) {
            vector_push(sites, (struct own_site){id, site_at(store, id)->function, 0});
            of_site[id] = (uint32_t)sites->count;
        }
        struct own_site *site = &sites->items[of_site[id] - 1];
        site->weight += (uint64_t)entry->amount.weight;
        if (!of_function[site->function]) {
            vector_push(functions, (struct own_function){.function = site->function});
            of_function[site->function] = (uint32_t)functions->count;
        }
        struct own_function *function = &functions->items[of_function[site->function] - 1];
        amount_add(&function->amount, entry->amount);
        if (entry->amount.weight > function->heaviest.amount.weight)
            function->heaviest = *entry;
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

static const struct site *hottest_line(const struct store *store, const struct own_sites *sites,
                                       function_id function)
{
    AUTO(map_free) struct map first_of_line = {0}, weights = {0};
    vector_for_each (site, sites) {
        if (site->function != function || !site_at(store, site->id)->line)
            continue;
        struct map_entry *first = map_insert(&first_of_line, site_at(store, site->id)->line);
        first->value = first->value ?: site->id;
        map_insert(&weights, first->value)->value += site->weight;
    }
    return site_at(store, (site_id)heaviest_entry(&weights).key);
}

static void add_row(struct result *section, const struct store *store,
                    const struct own_sites *sites, const struct own_function *row,
                    struct amount whole)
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
    const struct site *site = hottest_line(store, sites, row->function);
    AUTO_FREE char *place =
        site->file && site->line
            ? xformat("%s:%u", path_base(text_at(store, site->file)), site->line)
            : NULL;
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
    const struct stack_histogram *histogram = query_histogram(query);
    AUTO(own_functions_free) struct own_functions functions = {0};
    AUTO(vector_free) struct own_sites sites = {0};
    add_up(query, histogram, &functions, &sites);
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
        double least = (i < FEWEST_ROWS ? 0.002 : 0.005) * histogram->total.weight;
        if (i && !(functions.items[i].amount.weight > least))
            break;
        add_row(section, query->store, &sites, &functions.items[i], histogram->total);
    }
}

const struct summary_part summary_hottest = {.order = 10, .add = add, .stands_apart = true};
