#include "analysis/parallel/region_table.h"
#include "table/summary_part.h"

enum {
    MOST_ROWS = 3
};

static void add(const struct query *query, struct result *summary)
{
    AUTO(regions_free) struct parallel_regions regions = {0};
    query_regions(query, &regions);
    if (!regions.list.count)
        return;
    struct result *section = result_section(summary, "regions", "OpenMP regions");
    region_table_columns(section);
    for (size_t i = 0; i < LESSER(regions.list.count, MOST_ROWS); i++)
        region_table_row(section, query->store, &regions.list.items[i]);
}

const struct summary_part summary_regions = {.order = 40, .add = add};
