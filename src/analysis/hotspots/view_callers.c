#include "analysis/hotspots/outline.h"
#include "table/view.h"

static struct error *build(const struct query *query, struct result *result)
{
    return outline_build(query, OUTLINE_CALLERS, result);
}

const struct view view_callers = {
    .name = "callers",
    .summary = "Who called each hot function, from the leaves up",
    .needs = NEEDS_SUMS,
    .build = build,
};
