/* What there is to say of a heap: who holds its peak, what keeps growing, which blocks would be
 * better reused, and what the allocator keeps. */
#pragma once

#include "analysis/memory/growth.h"
#include "table/result.h"

struct heap_findings {
    struct heap_growths growths;
    /* Lines whose blocks are many and soon freed, the most costly first. */
    struct VECTOR(const struct heap_holder *) churners;
};

void heap_findings_find(struct heap_findings *findings, const struct query *query);
void heap_findings_free(struct heap_findings *findings);

/* Adds a lead for each, after one on the peak. */
void heap_findings_lead(const struct heap_findings *findings, const struct query *query,
                        struct result *result);
