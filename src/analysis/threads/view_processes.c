#include "analysis/threads/life_table.h"
#include "table/view.h"

static struct error *build(const struct query *query, struct result *result)
{
    life_table_build(query, LIFE_OF_PROCESS, result);
    return NULL;
}

const struct view view_processes = {
    .name = "processes",
    .summary = "Each process",
    .needs = NEEDS_SUMS,
    .build = build,
};
