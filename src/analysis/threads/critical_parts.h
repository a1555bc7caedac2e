/* How much of each sample lies on the critical path. */
#pragma once

#include "analysis/threads/timeline.h"
#include "query/wait_list.h"

/* A part from 0 to 1 for each sample id. The timeline must have a graph. The caller frees it. */
float *critical_parts_find(const struct timeline *timeline, const struct wait_list *waits);
