#include "analysis/calls/edge_totals.h"
#include "analysis/calls/flat_profile.h"
#include "analysis/costs/costs.h"
#include "analysis/parallel/job_tables.h"
#include "query/numbers.h"
#include "table/view.h"

#include <math.h>

enum {
    TEXT_ROWS = 30,
    TEXT_ROWS_OF_A_THREAD = 8,
};

static void add_columns(struct result *result, const struct flat_profile *flat,
                        const struct ratios *ratios)
{

    static const struct column source[] = {{"file", .type = COLUMN_PATH},
                                           {"line", .type = COLUMN_ID}};
    cost_columns(result, flat->query, ratios);
    flat_profile_columns(flat, result);
    function_columns(result);
    result_columns(result, source, LENGTH(source));
}

static struct row *add_row(struct result *result, const struct store *store,
                           const struct costs *costs, const struct group *group)
{
    const struct function *function = function_at(store, group->frame.function);
    struct row *row = cost_row(result, costs, group);
    function_cells(result, store, &group->frame);
    result_text(result, "file", text_at(store, function->file));
    result_number(result, "line", function->line ? (double)function->line : NAN);
    return row;
}

static struct error *build_whole(const struct query *query, struct result *result)
{
    const struct store *store = query->store;
    AUTO(costs_free) struct costs costs = {0};
    costs_of_functions(&costs, query);
    call_tree_add_edge_costs(&costs.tree, query, &query->metric);
    AUTO(flat_profile_free) struct flat_profile flat = {0};
    flat_profile_open(&flat, query, &costs.tree);

    add_columns(result, &flat, &costs.ratios);
    AUTO(vector_free) struct ranked_groups ranked = {0};
    groups_rank(&ranked, store, &costs.tree);
    vector_for_each (group, &ranked) {
        add_row(result, store, &costs, *group);
        flat_profile_cells(&flat, *group, result);
    }
    flat_profile_notes(&flat, &costs.tree, result);
    view_title(result, "Functions", &query->metric, call_tree_total(&costs.tree));
    result->text_limit = TEXT_ROWS;
    job_imbalance_section(result, query);
    return NULL;
}

static int by_total(const void *first, const void *second, void *context)
{
    const struct stack_histogram *histograms = context;
    thread_id a = *(const thread_id *)first, b = *(const thread_id *)second;
    int order = COMPARE(histograms[b].total.weight, histograms[a].total.weight);
    return order ? order : COMPARE(a, b);
}

static void add_thread(struct result *result, const struct query *query, thread_id id,
                       struct cost_histograms histograms)
{
    const struct store *store = query->store;
    const struct thread *thread = thread_at(store, id);
    AUTO(costs_free) struct costs costs = {0};
    costs_of_histograms(&costs, query, histograms, frame_key_function, NULL);
    AUTO(vector_free) struct ranked_groups ranked = {0};
    groups_rank(&ranked, store, &costs.tree);
    for (size_t i = 0; i < ranked.count; i++) {
        add_row(result, store, &costs, ranked.items[i])->minor = i >= TEXT_ROWS_OF_A_THREAD;
        result_number(result, "pid", process_at(store, thread->process)->pid);
        result_number(result, "tid", thread->tid);
        result_text(result, "thread", text_at(store, thread->name));
    }
}

static struct error *build_per_thread(const struct query *query, struct result *result)
{
    static const struct column columns[] = {
        {"pid", .type = COLUMN_ID},
        {"tid", "TID", .type = COLUMN_ID},
        {"thread", "Thread", COLUMN_TEXT, .optional = 4},
    };
    result_columns(result, columns, LENGTH(columns));
    add_columns(result, &(struct flat_profile){.query = query}, NULL);

    size_t count = thread_end(query->store);
    AUTO_FREE thread_id *threads = xcalloc(count, sizeof *threads);
    for (thread_id id = 0; id < count; id++)
        threads[id] = id;
    AUTO(histograms_free) struct stack_histograms own = {0}, cpu = {0}, wait = {0};
    struct query_metric metric;
    histograms_split(&own, query, &query->metric, threads, count);
    if (costs_need_histogram(query, METRIC_CPU, &metric))
        histograms_split(&cpu, query, &metric, threads, count);
    if (costs_need_histogram(query, METRIC_WAIT, &metric))
        histograms_split(&wait, query, &metric, threads, count);

    qsort_r(threads, count, sizeof *threads, by_total, own.items);
    struct amount whole = {0};
    for (size_t i = 0; i < count && own.items[threads[i]].entries.count; i++) {
        thread_id id = threads[i];
        add_thread(result, query, id,
                   (struct cost_histograms){&own.items[id], cpu.count ? &cpu.items[id] : NULL,
                                            wait.count ? &wait.items[id] : NULL});
        amount_add(&whole, own.items[id].total);
    }
    view_title(result, "Functions of each thread", &query->metric, whole);
    result_note(result, "Shares are of each thread's own total.");
    result->text_limit = 8 * TEXT_ROWS_OF_A_THREAD;
    return NULL;
}

static struct error *build(const struct query *query, struct result *result)
{
    return (query->options.per_thread ? build_per_thread : build_whole)(query, result);
}

const struct view view_functions = {
    .name = "functions",
    .summary = "Each function, with and without its callees",
    .needs = NEEDS_SUMS,
    .build = build,
};
