#include "analysis/hotspots/outline.h"
#include "table/view.h"

static struct error *build(const struct query *query, struct result *result)
{
    return outline_build(query, OUTLINE_CALLEES, result);
}

const struct view view_tree = {"tree", "What each function called, from the roots down", build};
