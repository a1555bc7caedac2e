/* The heap of one run over time, in equal bins and by holder. */
#pragma once

#include "analysis/memory/holders.h"

struct heap_bin {
    /* The most that was held in the bin. The holders' amounts are those of that moment. */
    double bytes;
    double allocated_bytes;
    const struct heap_holder *largest; /* NULL when nothing is held */
};

struct heap_curve {
    uint64_t from_ns, to_ns;
    size_t bin_count;
    struct heap_bin *bins;
    struct VECTOR(const struct heap_holder *) chosen; /* those that ever held most, largest first */
    double *bytes_of_chosen;                          /* `bin_count` for each */
};

/* Of those that the query keeps, the run with the greatest peak. NULL when there is none. */
const struct heap_history *query_largest_history(const struct query *query);

/* The first three members must be set. */
void heap_curve_fill(struct heap_curve *curve, const struct query *query,
                     const struct heap_history *history, size_t most_chosen);
void heap_curve_free(struct heap_curve *curve);
