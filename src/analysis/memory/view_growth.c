#include "analysis/memory/curve.h"
#include "query/resident/sizes.h"
#include "table/site_cells.h"
#include "table/view.h"

enum {
    USUAL_ROWS = 20,
    MOST_ROWS = 10000,
};

/* The greatest size up to a time, from the point at `*at` on. NAN before the first. */
static double resident_until(const struct resident_points *points, size_t *at, double end_ns)
{
    double most = *at ? (double)points->items[*at - 1].bytes : NAN;
    for (; *at < points->count && (double)points->items[*at].time_ns < end_ns; ++*at)
        most = fmax(most, (double)points->items[*at].greatest_bytes);
    return most;
}

static void add_rows(const struct query *query, run_id run, const struct heap_curve *curve,
                     struct result *result)
{
    AUTO(vector_free) struct resident_points points = {0};
    query_resident_sizes(query, run, 0, &points);
    size_t point = 0;
    resident_until(&points, &point, (double)curve->from_ns);
    double most = 0, bin_ns = (double)(curve->to_ns - curve->from_ns) / (double)curve->bin_count;
    for (size_t i = 0; i < curve->bin_count; i++)
        most = fmax(most, curve->bins[i].bytes);
    for (size_t i = 0; i < curve->bin_count; i++) {
        const struct heap_bin *bin = &curve->bins[i];
        double start_ns = (double)curve->from_ns + (double)i * bin_ns;
        result_row(result);
        result_number(result, "start_us", start_ns);
        result_number(result, "heap_bytes", bin->bytes);
        result_number(result, "of_peak_pct", 100 * bin->bytes / most);
        result_number(result, "resident_bytes", resident_until(&points, &point, start_ns + bin_ns));
        result_number(result, "allocated_bytes", bin->allocated_bytes);
        if (!bin->largest)
            continue;
        const struct site *site = site_at(query->store, bin->largest->site);
        result_text(result, "name", function_name(query->store, site->function));
        site_cells(result, query->store, site);
    }
}

static struct error *build(const struct query *query, struct result *result)
{
    static const struct column columns[] = {
        {"start_us", "From", .type = COLUMN_TIME},
        {"heap_bytes", "Heap", .type = COLUMN_BYTES},
        {"of_peak_pct", "Of its peak", COLUMN_PERCENT, .bar = true},
        {"resident_bytes", "Resident", COLUMN_BYTES, .optional = 2},
        {"allocated_bytes", "Allocated", COLUMN_BYTES, .optional = 3},
        {"name", "Holds most", .type = COLUMN_NAME},
    };
    const struct heap_history *history = query_largest_history(query);
    if (!history)
        return heap_not_sampled(query->store, "heap");
    result_columns(result, columns, LENGTH(columns));
    site_columns(result, "Line");
    result_title(result, "The heap over time: the most in each stretch");
    result_summary(result, "samples",
                   json_of_number((double)query_heap_holders(query)->whole.use.bytes.count));
    if (query_heap_histories(query)->count > 1)
        result_warn(result,
                    "This is run %u, whose peak is the greatest. Choose another with --run.",
                    history->run);
    if (history->to_ns <= history->from_ns)
        return NULL;
    AUTO(heap_curve_free)
    struct heap_curve curve = {history->from_ns, history->to_ns,
                               .bin_count =
                                   (size_t)LESSER(query->options.limit ?: USUAL_ROWS, MOST_ROWS)};
    heap_curve_fill(&curve, query, history, 0);
    add_rows(query, history->run, &curve, result);
    return NULL;
}

const struct view view_growth = {
    .name = "growth",
    .summary = "The heap over time, after --heap",
    .needs = NEEDS_SUMS,
    .build = build,
};
