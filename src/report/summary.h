/* The one-screen summary, put together from the parts that the analyses add. */
#pragma once

#include "query/query.h"
#include "table/print/print.h"

/* The result must be empty. It gets sections, and no rows of its own. */
void summary_build(const struct query *query, struct result *summary);

/* Prints the summary of recordings, whose paths end with NULL. `options` may be NULL. */
MUST_USE struct error *summary_print(const char *const *paths, const struct print_options *options,
                                     FILE *stream);
