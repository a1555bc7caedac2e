#include "analysis/marks/mark_tables.h"
#include "table/view.h"

static struct error *build(const struct query *query, struct result *result)
{
    return mark_view(query, MARK_TASK, result);
}

const struct view view_tasks = {
    .name = "tasks",
    .summary = "Marked tasks, and what makes the slowest slow",
    .build = build,
};
