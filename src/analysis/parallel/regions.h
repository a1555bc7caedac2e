/* OpenMP parallel regions, found in the stacks of an unmodified program.
 *
 * A region is the function that the compiler outlined for it. Its wall time is the time that the
 * thread which forks it spends inside. Each thread of its team is there for as long, so what a
 * thread did not spend working it spent at a barrier. Nested regions count in the outermost. */
#pragma once

#include "query/query.h"

struct region_thread {
    thread_id thread;
    double work_ns;     /* in the region's own code, on a core or not */
    double work_cpu_ns; /* the part of that on a core */
    double spin_ns;     /* running in the runtime */
    double asleep_ns;   /* off the CPU in the runtime */
};

struct parallel_region {
    function_id body; /* 0 when no sample fell in it */
    site_id call;     /* where it is forked; 0 when no sample shows that */
    double wall_ns;
    struct region_thread total;
    double imbalance; /* of the threads' work: (most - mean) / most */
    struct VECTOR(struct region_thread) threads;
};

struct parallel_regions {
    struct VECTOR(struct parallel_region) list; /* by wall time */
    double serial_ns;      /* that the forking threads spent outside every region */
    double serial_spin_ns; /* that the others spent spinning meanwhile */
};

void query_regions(const struct query *query, struct parallel_regions *regions);
void regions_free(struct parallel_regions *regions);

/* The function that holds the region in the source. The caller frees it. */
char *region_name(const struct store *store, const struct parallel_region *region);
/* The file and line of its directive, or zeros. */
struct site region_directive(const struct store *store, const struct parallel_region *region);
