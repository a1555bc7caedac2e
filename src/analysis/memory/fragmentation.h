/* Finds memory that stays in RAM although the program has freed it. */
#pragma once

#include "analysis/memory/holders.h"
#include "query/resident/division.h"

/* Gives the scan in which the allocator held most that was free, if that matters: it was a large
 * part of the resident size, and either at the peak of that or for a good part of the run. What a
 * program frees on its way out does not count. */
bool fragmentation_find(const struct query *query, const struct heap_history *history,
                        struct resident_division *worst);
/* Adds the bytes of the small blocks that each stack held then. Only they can keep pages in use
 * that are mostly free. */
void fragmentation_weigh_stacks(const struct query *query, const struct heap_history *history,
                                uint64_t time_ns, struct map *weights);
