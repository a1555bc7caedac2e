/* The ranks of an MPI job, side by side. Runs of one rank number are added up. */
#pragma once

#include "query/query.h"

struct mpi_rank {
    uint32_t number;
    run_id run; /* its first */
    double cpu_ns, wall_ns;
    /* Its threads' running time, and the blocked time of those that call MPI, in two parts. */
    double mpi_ns, compute_ns;
};

/* An amount over all ranks; a rank without any counts as 0. */
struct rank_spread {
    double least, mean, most;
    uint32_t least_rank, most_rank;
};

/* (most - mean) / most: the share of the slowest rank's time that an even split would save. */
double spread_imbalance(const struct rank_spread *spread);

struct rank_function {
    function_id function;
    /* Outside MPI, with the time in the system's libraries that it called. */
    struct rank_spread self;
};

struct mpi_call {
    site_id site;
    function_id callee;
    struct rank_spread time;
};

/* The rank that the others wait for. */
struct late_rank {
    const struct mpi_rank *rank; /* NULL when none stands out */
    double excess_ns;            /* its computation beyond the mean of the others' */
    double others_wait_ns;       /* the mean of their time in MPI, beyond its own */
    function_id function;        /* with the most of that excess */
    double function_excess_ns;
    const struct mpi_call *call; /* where the others wait most */
};

struct job {
    struct VECTOR(struct mpi_rank) ranks;          /* by number; empty when no run has a rank */
    struct VECTOR(struct rank_function) functions; /* by `most` */
    struct VECTOR(struct mpi_call) calls;          /* by `mean` */
    struct late_rank late;
};

void query_job(const struct query *query, struct job *job);
void job_free(struct job *job);
