#include "analysis/parallel/region_table.h"

#include "table/site_cells.h"

#include <math.h>

void region_table_columns(struct result *result)
{
    static const struct column columns[] = {
        {"wall_us", "Wall", .type = COLUMN_TIME},
        {"cpu_us", .type = COLUMN_TIME},
        {"cpu_per_wall", "CPU/wall", .type = COLUMN_REAL},
        {"work_us", "Work", .type = COLUMN_TIME},
        {"spin_us", "Spinning", .type = COLUMN_TIME},
        {"asleep_us", "Asleep", .type = COLUMN_TIME, .optional = 3},
        {"threads", "Threads", .type = COLUMN_COUNT, .optional = 2},
        {"imbalance_pct", "Imbalance", .type = COLUMN_PERCENT},
        {"name", "Region", .type = COLUMN_NAME},
        {"body", .type = COLUMN_TEXT},
        {"per_thread", .type = COLUMN_JSON},
    };
    result_columns(result, columns, LENGTH(columns));
    site_columns(result, "At");
}

static json_t *threads_json(const struct store *store, const struct parallel_region *region)
{
    json_t *list = json_array();
    vector_for_each (thread, &region->threads)
        json_array_append_new(list, json_pack("{sIsososo}", "tid",
                                              (json_int_t)thread_at(store, thread->thread)->tid,
                                              "work_us", json_of_time(thread->work_ns), "spin_us",
                                              json_of_time(thread->spin_ns), "asleep_us",
                                              json_of_time(thread->asleep_ns)));
    return list;
}

void region_table_row(struct result *result, const struct store *store,
                      const struct parallel_region *region)
{
    double cpu_ns = region->total.work_cpu_ns + region->total.spin_ns;
    AUTO_FREE char *name = region_name(store, region);
    result_row(result);
    result_number(result, "wall_us", region->wall_ns > 0 ? region->wall_ns : NAN);
    result_number(result, "cpu_us", cpu_ns);
    result_number(result, "cpu_per_wall", region->wall_ns > 0 ? cpu_ns / region->wall_ns : NAN);
    result_number(result, "work_us", region->total.work_ns);
    result_number(result, "spin_us", region->total.spin_ns);
    result_number(result, "asleep_us", region->total.asleep_ns);
    result_number(result, "threads", (double)region->threads.count);
    result_number(result, "imbalance_pct", 100 * region->imbalance);
    result_text(result, "name", name);
    result_text(result, "body", function_name(store, region->body));
    result_json(result, "per_thread", threads_json(store, region));
    struct site directive = region_directive(store, region);
    site_cells(result, store, &directive);
}
