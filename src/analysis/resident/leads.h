/* What the summary and --view resident say in words. Each adds a lead, or nothing. */
#pragma once

#include "query/query.h"
#include "table/result.h"

/* A kill for lack of memory, or a recording that breaks off at its cgroup's limit. */
void resident_lead_death(const struct query *query, struct result *result);
/* A process whose resident size only grows. */
void resident_lead_growth(const struct query *query, struct result *result);
/* Who touched new pages where the agent could not go. The section has at most `most_rows`. */
void resident_add_touches(const struct query *query, size_t most_rows, struct result *result);
