/* The totals of a profile, and what limits the trust in them. They cover the runs that the query
 * keeps, whatever else it leaves out. */
#pragma once

#include "query/query.h"

struct overview {
    const struct run *first_run;
    size_t runs, processes, threads;
    /* NAN when not measured. Runs that overlap in time, as ranks do, count once in `wall_ns`. */
    double wall_ns, cpu_ns, wait_ns, unsampled_ns;
    double rate_hz; /* samples for each second of CPU time */
    uint64_t samples, lost_samples;
    bool counts_losses; /* it was sampled by dwell, which knows of every sample and stack lost */
    uint64_t stacks_complete, stacks_inferred, stacks_truncated; /* these add up to `samples` */
    struct strings warnings;
    size_t recorded_warnings; /* the first of them; the others are about the samples */
};

void query_overview(const struct query *query, struct overview *overview);
void overview_free(struct overview *overview);
