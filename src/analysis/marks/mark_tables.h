/* Frames and tasks as rows, for their views and for the summary. */
#pragma once

#include "analysis/marks/slow_marks.h"
#include "table/result.h"

/* One row for each name, the most time first. */
void mark_table(struct result *result, const struct store *store, enum mark_type type,
                const struct marks *marks);
/* "function" or "function, waiting for pipe". The caller frees it. */
char *extra_work_describe(const struct store *store, const struct extra_work *work);
/* The whole of --view frames or --view tasks. */
MUST_USE struct error *mark_view(const struct query *query, enum mark_type type,
                                 struct result *result);
