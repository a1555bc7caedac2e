/* Finds memory that the allocator keeps in RAM beside the program's blocks. */
#pragma once

#include "analysis/memory/holders.h"
#include "query/resident/division.h"

struct fragmentation {
    const struct heap_history *history; /* NULL when there is nothing to say */
    struct resident_division scan;
    /* The headers and the rounding of small blocks may explain it, so it need not be free. */
    bool is_overhead;
};

/* Gives the scan in which the allocator kept most, if that matters: it was a large part of the
 * resident size, and either at the peak of that or for a good part of the run. What a program frees
 * on its way out does not count. */
struct fragmentation fragmentation_find(const struct query *query);
/* Adds the number of small blocks that each stack held then. Only they can pin pages that are
 * mostly free, or cost much more than their size. */
void fragmentation_weigh_stacks(const struct query *query, const struct fragmentation *found,
                                struct map *weights);
