#include "analysis/threads/lifetime_table.h"
#include "table/view.h"

static struct error *build(const struct query *query, struct result *result)
{
    lifetime_table_build(query, LIFETIME_OF_THREAD, result);
    return NULL;
}

const struct view view_threads = {
    .name = "threads",
    .summary = "Each thread: running, runnable and blocked",
    .needs = NEEDS_SUMS,
    .build = build,
};
