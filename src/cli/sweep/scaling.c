/* The functions whose part of the elapsed time does not shrink as threads are added. */
#include "analysis/threads/timeline.h"
#include "base/string_map.h"
#include "cli/sweep/report.h"

#include <math.h>

/* A function is listed when it loses this part of the elapsed time, and is less efficient than
 * this. */
#define LEAST_LOSS 0.02
#define GOOD_EFFICIENCY 0.75

enum {
    TEXT_ROWS = 8
};

struct function_scaling {
    const char *name;
    double elapsed_ns[2]; /* in one run, with the fewest threads and with the most */
    double lost_ns;
};

struct scalings {
    struct VECTOR(struct function_scaling) rows;
    struct string_map row_of_name; /* an index plus one */
};

static void scalings_free(struct scalings *scalings)
{
    vector_free(&scalings->rows);
    string_map_free(&scalings->row_of_name);
}

/* Time in a library belongs to the program's function that called it. */
static void add_elapsed(struct scalings *scalings, const struct variant *variant, int side)
{
    const struct store *store = variant->query.store;
    AUTO(timeline_free) struct timeline timeline = {0};
    timeline_build(&timeline, store);
    const struct query_metric wall = {METRIC_WALL, .stored = {timeline.cpu, timeline.wait}};
    AUTO_FREE double *of_stack = xcalloc(stack_end(store), sizeof *of_stack);
    struct amount amount;
    table_for_each (sample, sample, store)
        if (query_weigh(&variant->query, &wall, sample, &amount))
            of_stack[sample->stack] +=
                timeline_elapsed(&timeline, sample) * amount.weight / (double)sample->weight;
    for (stack_id id = 1; id < stack_end(store); id++) {
        if (!(of_stack[id] > 0))
            continue;
        const char *name =
            function_name(store, site_at(store, stack_program_call(store, id).site)->function);
        struct map_entry *entry = string_map_insert(&scalings->row_of_name, TEXT_KEY(name));
        if (!entry->value) {
            vector_push(&scalings->rows, (struct function_scaling){.name = name});
            entry->value = scalings->rows.count;
        }
        scalings->rows.items[entry->value - 1].elapsed_ns[side] +=
            of_stack[id] / (double)variant->wall.runs;
    }
}

static int by_loss(const void *first, const void *second)
{
    const struct function_scaling *a = first, *b = second;
    return COMPARE(b->lost_ns, a->lost_ns);
}

static void add_rows(struct result *table, const struct variant *fewest, const struct variant *most)
{
    AUTO(scalings_free) struct scalings scalings = {0};
    add_elapsed(&scalings, fewest, 0);
    add_elapsed(&scalings, most, 1);
    double ideal = (double)most->threads / (double)fewest->threads;
    vector_for_each (row, &scalings.rows)
        row->lost_ns = row->elapsed_ns[1] - row->elapsed_ns[0] / ideal;
    vector_sort(&scalings.rows, by_loss);
    vector_for_each (row, &scalings.rows) {
        double speedup = row->elapsed_ns[0] / row->elapsed_ns[1];
        if (row->lost_ns < LEAST_LOSS * most->wall.mean || speedup / ideal >= GOOD_EFFICIENCY)
            continue;
        result_row(table)->minor = row - scalings.rows.items >= TEXT_ROWS;
        result_text(table, "variant", most->name);
        result_number(table, "base_us", row->elapsed_ns[0]);
        result_number(table, "new_us", row->elapsed_ns[1]);
        result_number(table, "speedup", speedup);
        result_number(table, "efficiency_pct", 100 * speedup / ideal);
        result_number(table, "lost_us", row->lost_ns);
        result_text(table, "name", row->name);
    }
}

void sweep_add_scaling(struct result *result, const struct variant *variants, size_t count)
{
    const struct variant *fewest = variant_by_threads(variants, count, 0, false),
                         *most = variant_by_threads(variants, count, 0, true);
    if (fewest == most)
        return;
    const struct column columns[] = {
        {"variant", variants[count - 1].build ? "Variant" : NULL, .type = COLUMN_TEXT},
        {"base_us", "Fewest", .type = COLUMN_TIME},
        {"new_us", "Most", .type = COLUMN_TIME},
        {"speedup", "Speed-up", .type = COLUMN_REAL},
        {"efficiency_pct", "Efficiency", .type = COLUMN_PERCENT, .optional = 1},
        {"lost_us", "Lost", .type = COLUMN_TIME},
        {"name", "Function", .type = COLUMN_NAME},
    };
    struct result *table = result_section(result, "scaling", NULL);
    result_title(
        table,
        "Functions that do not scale from %ld to %ld threads, by their part of the wall time",
        fewest->threads, most->threads);
    result_columns(table, columns, LENGTH(columns));
    for (size_t i = 0; i < count; i++)
        if (variants[i].build == i)
            add_rows(table, variant_by_threads(variants, count, i, false),
                     variant_by_threads(variants, count, i, true));
    if (!table->rows.count)
        result_note(table, "None.");
}
