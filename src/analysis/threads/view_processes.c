#include "analysis/threads/lifetime_table.h"
#include "table/view.h"

static struct error *build(const struct query *query, struct result *result)
{
    lifetime_table_build(query, LIFETIME_OF_PROCESS, result);
    return NULL;
}

const struct view view_processes = {
    .name = "processes",
    .summary = "Each process",
    .needs = NEEDS_SUMS,
    .build = build,
};
