/* A view makes a result of a query. A file view_NAME.c in any folder of analysis/ defines
 * `const struct view view_NAME`, and the build finds it. */
#pragma once

#include "query/query.h"
#include "table/result.h"

struct view {
    const char *name;
    const char *summary; /* one line */
    /* Adds the columns, the rows in their natural order, and a title. --sort, --limit, the summary
     * and the profile's warnings are seen to afterwards. The result's unit starts as the metric's.
     */
    struct error *(*build)(const struct query *query, struct result *result);
};

/* Follows a view, or a command that makes its own rows: adds the
 * profile's summary and warnings, and applies --sort. */
MUST_USE struct error *view_finish(const struct query *query, struct result *result);

/* Titles a result "WHAT by CPU time: 1.23 s in 1,230 samples". */
void view_title(struct result *result, const char *what, const struct query_metric *metric,
                struct amount total);
/* Such as "CPU time". */
const char *metric_title(const struct query_metric *metric);
