#include "analysis/parallel/region_table.h"
#include "query/numbers.h"
#include "table/view.h"

enum {
    ROWS_IN_TEXT = 20,
    THREADS_IN_TEXT = 8,
};

static void add_threads(struct result *result, const struct store *store,
                        const struct parallel_region *region)
{
    const struct region_thread *least = region->threads.items, *most = least;
    vector_for_each (thread, &region->threads) {
        least = thread->work_ns < least->work_ns ? thread : least;
        most = thread->work_ns > most->work_ns ? thread : most;
    }
    bool all = region->threads.count <= THREADS_IN_TEXT;
    vector_for_each (thread, &region->threads)
        if (all || thread == least || thread == most)
            result_detail(result, "thread %-7u worked %8s, spun %8s, slept %8s%s",
                          thread_at(store, thread->thread)->tid, number_time(thread->work_ns).text,
                          number_time(thread->spin_ns).text, number_time(thread->asleep_ns).text,
                          all              ? ""
                          : thread == most ? "  (the most work)"
                                           : "  (the least)");
}

static struct error *build(const struct query *query, struct result *result)
{
    AUTO(regions_free) struct parallel_regions regions = {0};
    query_regions(query, &regions);
    region_table_columns(result);
    double parallel_ns = 0;
    vector_for_each (region, &regions.list) {
        region_table_row(result, query->store, region);
        add_threads(result, query->store, region);
        parallel_ns += region->wall_ns;
    }
    result->text_limit = ROWS_IN_TEXT;
    if (!regions.list.count) {
        result_title(result, "No OpenMP parallel region was seen");
        return NULL;
    }
    result_title(result, "OpenMP parallel regions: %s inside them, and %s serial",
                 number_time(parallel_ns).text, number_time(regions.serial_ns).text);
    result_note(result,
                "Spinning and Asleep are time in the runtime, mostly at barriers. Imbalance "
                "is the share of the busiest thread's work that an even split would save.");
    if (regions.serial_spin_ns > 0)
        result_note(result, "Idle threads spun for %s more between regions.",
                    number_time(regions.serial_spin_ns).text);
    result_summary(result, "parallel_us", json_of_time(parallel_ns));
    result_summary(result, "serial_us", json_of_time(regions.serial_ns));
    result_summary(result, "serial_spin_us", json_of_time(regions.serial_spin_ns));
    struct query_metric metric;
    if (!query_find_metric(query, METRIC_WAIT, &metric))
        result_warn(result, "This profile has no waits, so wall times leave out time off the CPU.");
    return NULL;
}

const struct view view_regions = {
    .name = "regions",
    .summary = "OpenMP parallel regions",
    .build = build,
};
