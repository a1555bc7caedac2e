#include "analysis/threads/elapsed_table.h"
#include "table/view.h"

enum {
    ROWS_IN_TEXT = 30
};

static struct error *build(const struct query *query, struct result *result)
{
    AUTO(timeline_free) struct timeline timeline = {0};
    timeline_build(&timeline, query->store);
    if (!timeline.steps.count)
        return error_new("this profile does not say when its threads ran");
    elapsed_table(query, &timeline, result);
    result->text_limit = ROWS_IN_TEXT;
    return NULL;
}

const struct view view_elapsed = {
    .name = "elapsed",
    .summary = "Functions by their effect on elapsed time",
    .build = build,
};
