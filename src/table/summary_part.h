/* A part of the one-screen summary. A file summary_NAME.c in any folder of analysis/ defines
 * `const struct summary_part summary_NAME`, and the build finds it. */
#pragma once

#include "query/query.h"
#include "table/print/print.h"

struct summary_part {
    int order; /* the hottest functions are 10, and the main call path 20 */
    /* Adds a section of a few lines with result_section(), or nothing when there is nothing to say.
     * A short sentence for the verdict at the top goes in with result_lead(). */
    void (*add)(const struct query *query, struct result *summary);
    /* It adds only sections, and may do so on another thread, with a query of its own. */
    bool stands_apart;
};
