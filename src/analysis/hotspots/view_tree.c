#include "analysis/hotspots/outline.h"
#include "table/view.h"

static struct error *build(const struct query *query, struct result *result)
{
    return outline_build(query, OUTLINE_CALLEES, result);
}

const struct view view_tree = {
    .name = "tree",
    .summary = "What each function called, from the roots down",
    .needs = NEEDS_SUMS,
    .build = build,
};
