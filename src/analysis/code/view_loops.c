#include "analysis/code/loops.h"
#include "analysis/costs/cache_columns.h"
#include "analysis/costs/ratio_columns.h"
#include "base/system/file.h"
#include "code/instruction.h"
#include "table/view.h"

#include <inttypes.h>
#include <math.h>

enum {
    ROWS_IN_TEXT = 25
};

struct table_of_loops {
    const struct query *query;
    struct result *result;
    struct code_index *index;
    struct query_metric wall;
    bool has_wall, has_counts, has_callees, any_unrolled;
    double runs_ratio; /* counted runs for each timed one; NAN unless there are both */
    struct loop_costs simulated[SIMULATED_COUNT];
    struct ratios ratios;
};

static uint64_t key_of_loop(void *index, const struct store *store, const struct frame *frame)
{
    (void)store;
    loop_id loop = loop_at(index, frame->location);
    return loop ? loop : UINT64_MAX;
}

static void add_columns(struct table_of_loops *table)
{
    static const struct column times[] = {
        {"self_pct", "Self %", .type = COLUMN_PERCENT},
        {"self", "Self", COLUMN_AMOUNT, .optional = 2},
        {"total", "Total", .type = COLUMN_AMOUNT},
        {"total_pct", .type = COLUMN_SHARE},
        {"self_wall_us", "Self wall", COLUMN_TIME, .optional = 7},
        {"total_wall_us", "Total wall", COLUMN_TIME, .optional = 3},
        {"entries", "Entries", COLUMN_COUNT, .optional = 2},
        {"trips", "Trips", .type = COLUMN_COUNT},
        {"instructions", .type = COLUMN_COUNT},
        {"trip_us", "A trip", .type = COLUMN_TIME},
    };
    static const struct column places[] = {
        {"depth", "Depth", COLUMN_ID, .optional = 1},
        {"_vector", "Vector", .type = COLUMN_TEXT},
        {"vector", .type = COLUMN_FLAG},
        {"vector_bits", .type = COLUMN_ID},
        {"unrolled", .type = COLUMN_ID},
        {"thread", "Thread", .type = COLUMN_TEXT},
        {"tid", .type = COLUMN_ID},
        {"_at", "Loop at", .type = COLUMN_PATH},
        {"function", "Function", .type = COLUMN_NAME},
        {"inlined", .type = COLUMN_NAME},
        {"file", .type = COLUMN_PATH},
        {"line", .type = COLUMN_ID},
        {"module", .type = COLUMN_PATH},
        {"address", .type = COLUMN_TEXT},
    };
    result_columns(table->result, times, LENGTH(times));
    ratio_columns(table->result, &table->ratios);
    cache_columns(table->result, table->query);
    result_columns(table->result, places, LENGTH(places));
}

static void describe(struct table_of_loops *table, struct row *row, const struct loop_info *loop)
{
    struct result *result = table->result;
    const char *function = function_name(table->query->store, loop->function);
    bool inlined = strcmp(function, loop->written_in) != 0;
    AUTO_FREE char *address = xformat("0x%" PRIx64, loop->address);
    AUTO_FREE char *place = loop->file && loop->line
                                ? xformat("%s:%u", path_base(loop->file), loop->line)
                                : xstrdup(address);
    AUTO_FREE char *width = xformat("%u-bit", loop->vector_bits);
    AUTO_FREE char *unrolled = xformat("(unrolled x%u)", loop->unrolled);
    AUTO_FREE char *origin = xformat("(inlined %s)", loop->written_in);
    if (inlined || loop->unrolled)
        row->suffix = xformat("%s%s%s", loop->unrolled ? unrolled : "",
                              inlined && loop->unrolled ? " " : "", inlined ? origin : "");
    result_number(result, "depth", loop->depth);
    result_text(result, "_vector",
                loop->vector_bits == VECTOR_SCALABLE ? "scalable"
                : loop->vector_bits                  ? width
                                                     : "no");
    result_number(result, "vector", loop->vector_bits != 0);
    result_number(result, "vector_bits",
                  loop->vector_bits > VECTOR_SCALABLE ? loop->vector_bits : NAN);
    result_number(result, "unrolled", loop->unrolled ? loop->unrolled : NAN);
    result_text(result, "_at", place);
    result_text(result, "function", function);
    result_text(result, "inlined", inlined ? loop->written_in : NULL);
    result_text(result, "file", loop->file);
    result_number(result, "line", loop->line ? loop->line : NAN);
    result_text(result, "module", function_module_name(table->query->store, loop->function));
    result_text(result, "address", address);
    table->any_unrolled |= loop->unrolled != 0;
}

static void add_counts(const struct table_of_loops *table, const struct loop_cost *cost)
{
    const struct loop_info *loop = loop_get(table->index, cost->loop);
    double amounts[SIMULATED_COUNT];
    for (enum simulated which = 0; which < SIMULATED_COUNT; which++) {
        const struct loop_cost *part = loop_costs_find(&table->simulated[which], cost->loop);
        amounts[which] = part ? part->self.weight : 0;
    }
    result_number(table->result, "entries", loop->entries);
    result_number(table->result, "trips", loop->trips);
    result_number(table->result, "instructions", isnan(loop->trips) ? NAN : amounts[0]);
    if (loop->trips > 0 && cost->total.weight > 0)
        result_number(table->result, "trip_us",
                      cost->total.weight * table->runs_ratio / loop->trips);
    if (table->simulated[SIMULATED_DATA_ACCESSES].whole.weight > 0)
        cache_cells(table->result, amounts);
}

static void add_row(struct table_of_loops *table, const struct loop_cost *cost, struct amount whole,
                    const struct loop_costs *wall, thread_id thread)
{
    struct result *result = table->result;
    describe(table, result_row(result), loop_get(table->index, cost->loop));
    result_number(result, "self_pct", amount_share(cost->self, whole).percent);
    result_number(result, "self", cost->self.weight);
    if (table->has_callees) {
        result_number(result, "total", cost->total.weight);
        result_share(result, "total_pct", amount_share(cost->total, whole));
    }
    const struct loop_cost *in_wall = loop_costs_find(wall, cost->loop);
    if (table->has_wall) {
        result_number(result, "self_wall_us", in_wall ? in_wall->self.weight : 0);
        result_number(result, "total_wall_us", in_wall ? in_wall->total.weight : 0);
    }
    if (thread) {
        const struct thread *row = thread_at(table->query->store, thread);
        AUTO_FREE char *name = xformat("%s %u", text_at(table->query->store, row->name), row->tid);
        result_text(result, "thread", name);
        result_number(result, "tid", row->tid);
        return;
    }
    ratio_cells(result, &table->ratios, cost->loop, false);
    if (table->has_counts)
        add_counts(table, cost);
}

static int compare_costs(const void *left, const void *right)
{
    const struct loop_cost *a = left, *b = right;
    return a->self.weight != b->self.weight     ? COMPARE(b->self.weight, a->self.weight)
           : a->total.weight != b->total.weight ? COMPARE(b->total.weight, a->total.weight)
                                                : COMPARE(a->loop, b->loop);
}

/* Loops that only waited, or were only counted, get a row too. */
static void include(struct loop_costs *costs, const struct loop_costs *others)
{
    vector_for_each (other, &others->rows)
        if (!map_insert(&costs->row_of_loop, other->loop)->value) {
            vector_push(&costs->rows, (struct loop_cost){.loop = other->loop});
            map_insert(&costs->row_of_loop, other->loop)->value = costs->rows.count;
        }
}

static struct amount add_rows(struct table_of_loops *table)
{
    const struct query *query = table->query;
    size_t count = query->options.per_thread ? thread_end(query->store) : 1;
    AUTO_FREE uint32_t *part_of_thread = xcalloc(thread_end(query->store), sizeof *part_of_thread);
    for (thread_id thread = 0; thread < count; thread++)
        part_of_thread[thread] = thread;
    AUTO(histograms_free) struct stack_histograms parts = {0}, wall_parts = {0};
    histograms_split(&parts, query, &query->metric, part_of_thread, count);
    histograms_split(&wall_parts, query, &table->wall, part_of_thread, count);
    struct amount whole = {0};
    for (thread_id thread = 0; thread < count; thread++) {
        AUTO(loop_costs_free) struct loop_costs costs = {0};
        AUTO(loop_costs_free) struct loop_costs wall = {0};
        loops_of_histogram(table->index, &parts.items[thread], &costs);
        loops_of_histogram(table->index, &wall_parts.items[thread], &wall);
        include(&costs, &wall);
        if (!thread)
            include(&costs, &table->simulated[SIMULATED_INSTRUCTIONS]);
        vector_sort(&costs.rows, compare_costs);
        vector_for_each (cost, &costs.rows)
            add_row(table, cost, costs.whole, &wall, thread);
        amount_add(&whole, costs.whole);
    }
    return whole;
}

static void read_counts(struct table_of_loops *table)
{
    const struct query *query = table->query;
    const struct query_options *options = &query->options;
    struct query_metric metric;
    bool by_thread = options->per_thread || options->thread || options->process || options->time ||
                     options->frame || options->task || options->slowest > 0;
    if (!query_find_metric(query, METRIC_INSTRUCTIONS_RUN, &metric))
        return;
    table->has_counts = !by_thread;
    if (by_thread)
        result_note(table->result, "Entries and trips are known only for whole runs.");
    for (enum simulated which = 0; table->has_counts && which < SIMULATED_COUNT; which++)
        if (query_find_metric(query, simulated_metric(which), &metric))
            query_loops(table->index, &metric, &table->simulated[which]);

    double counted = 0, timed = 0;
    for (run_id run = 1; run < run_end(query->store); run++)
        if (query_keeps_run(query, run))
            *(run_at(query->store, run)->times_distorted ? &counted : &timed) += 1;
    if (timed > 0 && query->metric.unit == UNIT_NANOSECONDS && !options->focus &&
        !options->ignore) {
        table->runs_ratio = counted / timed;
        result_note(table->result, "The time of a trip holds if the counted and the timed runs "
                                   "did the same work.");
    }
}

static struct error *build(const struct query *query, struct result *result)
{
    AUTO(auto_code_index) struct code_index *index = code_index_new(query);
    struct table_of_loops table = {query, result, index, .runs_ratio = NAN};
    table.has_callees =
        query->metric.quality == QUALITY_SAMPLED || query->metric.quality == QUALITY_ESTIMATED;
    table.has_wall = strcmp(query->metric.name, METRIC_CPU) == 0 &&
                     query_find_metric(query, METRIC_WALL, &table.wall);
    ratios_build(&table.ratios, query, key_of_loop, index);
    add_columns(&table);
    read_counts(&table);
    view_title(result, "Loops", &query->metric, add_rows(&table));
    result->text_limit = query->options.per_thread ? 4 * ROWS_IN_TEXT : ROWS_IN_TEXT;
    result_note(result,
                !result->rows.count ? "No sample lies in a loop whose machine code is known."
                : table.has_callees ? "Self includes inner loops; Total includes callees too."
                                    : "Self includes inner loops.");
    if (table.any_unrolled)
        result_note(result, "One trip of a loop that is unrolled xN does N rounds of the source's "
                            "loop, and more if it uses vectors. Another loop may do the rest.");
    vector_for_each (warning, code_index_warnings(index))
        result_warn(result, "%s", *warning);
    for (enum simulated which = 0; which < SIMULATED_COUNT; which++)
        loop_costs_free(&table.simulated[which]);
    ratios_free(&table.ratios);
    return NULL;
}

const struct view view_loops = {
    .name = "loops",
    .summary = "Loops, with their depth, vector width and trips",
    .needs = NEEDS_SUMS,
    .build = build,
};
