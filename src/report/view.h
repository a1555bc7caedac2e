/* report/views/NAME.c defines `const struct view view_NAME`. */
#pragma once

#include "query/query.h"
#include "report/result.h"

struct view {
    const char *name;
    const char *summary; /* one line */
    /* Adds the columns, the rows in their natural order, and a title. --sort, --limit, the summary
     * and the profile's warnings are seen to afterwards. The result's unit starts as the metric's.
     */
    struct error *(*build)(const struct query *query, struct result *result);
};

/* All views by name, up to a NULL. */
extern const struct view *const views[];
const char *view_name(size_t index);

/* Whether a view, under these options, can do without the times of samples. */
bool view_needs_no_times(const char *name, const struct query_options *options);

/* Builds a whole result. A NULL name is the default view. */
MUST_USE struct error *view_build(const char *name, const struct query *query,
                                  struct result *result);
/* What view_build() does once the rows are there, for commands that make their own: adds the
 * profile's summary and warnings, and applies --sort. */
MUST_USE struct error *view_finish(const struct query *query, struct result *result);

/* Titles a result "WHAT by CPU time: 1.23 s in 1,230 samples". */
void view_title(struct result *result, const char *what, const struct query_metric *metric,
                struct amount total);
/* Such as "CPU time". */
const char *metric_title(const struct query_metric *metric);
