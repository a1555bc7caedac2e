/* After --heap, says how many blocks a blamed line allocates, how large they are and how long they
 * live, and fits the advice to that. */
#pragma once

#include "analysis/causes/findings.h"
#include "query/query.h"

void explanation_add_allocations(struct explanation *explanation, const struct query *query);
