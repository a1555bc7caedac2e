#include "report/summary.h"
#include "table/view.h"

extern const struct view view_functions;

/* Programs get every function as the rows. People get only the sections. */
static struct error *build(const struct query *query, struct result *result)
{
    if (query->options.all_rows)
        TRY(view_functions.build(query, result));
    summary_build(query, result);
    return NULL;
}

const struct view view_summary = {
    .name = "summary",
    .summary = "The screen that follows a recording",
    .build = build,
};
