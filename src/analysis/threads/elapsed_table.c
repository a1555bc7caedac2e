#include "analysis/threads/elapsed_table.h"

#include "analysis/parallel/runtime_places.h"
#include "query/numbers.h"
#include "query/sums/tree.h"

#include <math.h>

enum part {
    PART_ELAPSED,
    PART_CPU,
    PART_CPU_ELAPSED, /* the share of the elapsed time that the CPU time stands for */
    PART_COUNT,
};

/* Time in the system's libraries belongs to the function that called them. */
static uint64_t own_function(void *context, const struct store *store, const struct frame *frame)
{
    (void)context;
    bool stands_alone = function_is_marker(store, frame->function, MARKER_UNSAMPLED) ||
                        function_is_marker(store, frame->function, MARKER_NO_STACK);
    return stands_alone || site_is_programs(store, site_at(store, frame->site)) ? frame->function
                                                                                : 0;
}

/* The stack up to where it enters MPI. The libraries of MPI's transports pass for the program's. */
static stack_id outside_mpi(const struct store *store, const struct runtime_place *mpi,
                            stack_id stack)
{
    while (mpi && mpi[stack].entry)
        stack = stack_at(store, stack)->caller;
    return stack;
}

/* Spinning in MPI is a wait of the function that called it. */
static void build_trees(const struct query *query, const struct timeline *timeline,
                        struct call_tree trees[PART_COUNT])
{
    const struct store *store = query->store;
    const struct query_metric wall = {METRIC_WALL, .stored = {timeline->cpu, timeline->wait}};
    struct stack_histogram histograms[PART_COUNT] = {0};
    AUTO_FREE struct runtime_place *mpi = runtime_places(store, ORIGIN_MPI);
    table_for_each (sample, sample, store) {
        struct amount amount;
        if (!query_weigh(query, &wall, sample, &amount))
            continue;
        stack_id stack = outside_mpi(store, mpi, sample->stack);
        bool runs = measure_at(store, sample->measure)->wait == WAIT_NONE && stack == sample->stack;
        double share = timeline_elapsed(timeline, sample) / (double)sample->weight;
        struct amount elapsed = amount_of(share * amount.weight, amount.count);
        if (share > 0)
            histogram_add(&histograms[PART_ELAPSED], store, stack, elapsed);
        if (share > 0 && runs) {
            histogram_add(&histograms[PART_CPU], store, stack, amount);
            histogram_add(&histograms[PART_CPU_ELAPSED], store, stack, elapsed);
        }
    }
    for (int part = 0; part < PART_COUNT; part++) {
        (part == PART_ELAPSED ? call_tree_build : call_tree_build_flat)(
            &trees[part], query, &histograms[part], own_function, NULL);
        histogram_free(&histograms[part]);
    }
}

static double self_of(const struct call_tree *tree, function_id function)
{
    const struct group *group = call_tree_group(tree, function);
    return !function ? tree->nodes.items[0].self.weight : group ? group->self.weight : 0;
}

/* Function 0 stands for the stacks that hold none of the program's own. */
static void add_row(struct result *result, const struct store *store,
                    const struct call_tree trees[PART_COUNT], const struct group *group,
                    double ranks)
{
    function_id function = group->frame.function;
    double whole = call_tree_total(&trees[PART_ELAPSED]).weight;
    double cpu = self_of(&trees[PART_CPU], function);
    double running = self_of(&trees[PART_CPU_ELAPSED], function);
    result_row(result)->minor = group->self.weight < whole / 1000;
    result_number(result, "elapsed_us", group->self.weight / ranks);
    result_number(result, "elapsed_pct", 100 * group->self.weight / whole);
    result_number(result, "total_elapsed_us", group->total.weight / ranks);
    result_number(result, "cpu_us", cpu);
    result_number(result, "parallelism", running > 0 ? cpu / running : NAN);
    result_number(result, "stall_us", fmax(group->self.weight - running, 0) / ranks);
    result_text(result, "name", function ? function_name(store, function) : "[system libraries]");
    result_text(result, "module", function_module_name(store, function));
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    int order = COMPARE(b->self.weight, a->self.weight);
    return order ? order : COMPARE(b->total.weight, a->total.weight);
}

/* At least 1. */
static double count_ranks(const struct query *query)
{
    AUTO(map_free) struct map ranks = {0};
    for (run_id id = 1; id < run_end(query->store); id++)
        if (query_keeps_run(query, id))
            map_insert(&ranks, run_at(query->store, id)->rank);
    return (double)GREATER(ranks.count, 1);
}

void elapsed_table(const struct query *query, const struct timeline *timeline,
                   struct result *result)
{
    static const struct column columns[] = {
        {"elapsed_us", "Elapsed", .type = COLUMN_TIME},
        {"elapsed_pct", "Share", .type = COLUMN_PERCENT, .bar = true},
        {"total_elapsed_us", "With callees", .type = COLUMN_TIME, .optional = 2},
        {"cpu_us", "CPU", .type = COLUMN_TIME},
        {"parallelism", "Threads", .type = COLUMN_REAL},
        {"stall_us", "Stalled", .type = COLUMN_TIME, .optional = 1},
        {"name", "Function", .type = COLUMN_NAME},
        {"module", .type = COLUMN_TEXT},
    };
    double ranks = count_ranks(query);
    struct call_tree trees[PART_COUNT];
    build_trees(query, timeline, trees);
    AUTO(vector_free) struct VECTOR(struct group) groups = {0};
    vector_for_each (group, &trees[PART_ELAPSED].groups)
        vector_push(&groups, *group);
    struct amount unowned = trees[PART_ELAPSED].nodes.items[0].self;
    if (unowned.weight > 0)
        vector_push(&groups, (struct group){.self = unowned, .total = unowned});
    vector_sort(&groups, compare_groups);

    result_columns(result, columns, LENGTH(columns));
    vector_for_each (group, &groups)
        add_row(result, query->store, trees, group, ranks);
    result_title(result, "Functions by their effect on elapsed time: %s",
                 number_time(call_tree_total(&trees[PART_ELAPSED]).weight / ranks).text);
    result_note(result, "Each moment is divided among the threads that work in it, or else among "
                        "the waits that stall the program. Threads is how many worked at once.");
    if (ranks > 1)
        result_note(result, "Elapsed times are means over the %.0f ranks, which ran side by side.",
                    ranks);
    for (int part = 0; part < PART_COUNT; part++)
        call_tree_free(&trees[part]);
}
