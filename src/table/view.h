/* A view is one way to show a profile, as in `dwell report --view NAME`: it turns a query into a
 * table. A file view_NAME.c in any folder of analysis/ defines `const struct view view_NAME`. The
 * build finds it, and `report`, help, completion and the shell all offer it. */
#pragma once

#include "query/query.h"
#include "table/result.h"

/* How much of a recording must be loaded for a view. */
enum view_needs {
    NEEDS_EVERYTHING,
    /* Only what the samples of each thread and stack add up to, which is quicker to load. The
     * samples have no times then, and the spans of running and waiting are left out. */
    NEEDS_SUMS,
};

struct view {
    const char *name;
    const char *summary; /* one line */
    enum view_needs needs;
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
