/* Finds a view by its name, among all that the build found in analysis/, and runs it. */
#pragma once

#include "table/view.h"

/* All views by name, up to a NULL. */
extern const struct view *const views[];
const char *view_name(size_t index);

/* Whether a view, under these options, can do without the times of samples. */
bool view_needs_no_times(const char *name, const struct query_options *options);

/* Builds a whole result. A NULL name is the default view. */
MUST_USE struct error *view_build(const char *name, const struct query *query,
                                  struct result *result);
