#include "analysis/marks/mark_tables.h"
#include "table/view.h"

static struct error *build(const struct query *query, struct result *result)
{
    return mark_view(query, MARK_FRAME, result);
}

const struct view view_frames = {
    .name = "frames",
    .summary = "Marked frames, and what makes the slowest slow",
    .build = build,
};
