/* The one-screen summary. Each file report/summary/NAME.c adds its lines to it, and defines
 * `const struct summary_part summary_NAME`. */
#pragma once

#include "query/query.h"
#include "report/print.h"

struct summary_part {
    int order; /* the hottest functions are 10, and the main call path 20 */
    /* Adds a section of a few lines with result_section(), or nothing when there is nothing to say.
     * A short sentence for the verdict at the top goes in with result_lead(). */
    void (*add)(const struct query *query, struct result *summary);
};

/* The result must be empty. It gets sections, and no rows of its own. */
void summary_build(const struct query *query, struct result *summary);

/* Prints the summary of recordings, whose paths end with NULL. `options` may be NULL. */
MUST_USE struct error *summary_print(const char *const *paths, const struct print_options *options,
                                     FILE *stream);
