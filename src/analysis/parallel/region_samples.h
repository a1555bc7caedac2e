/* Says of each sample of an OpenMP program which region it belongs to, where its stack tells. */
#pragma once

#include "analysis/parallel/runtime_places.h"
#include "query/query.h"

/* A body's function id, or for a fork whose body was never sampled, its location shifted left by
 * 32 bits. 0 stands for the serial part. */
typedef uint64_t region_key;

struct region_sample {
    const struct sample *sample;
    process_id process;
    uint64_t start_ns;
    double weight; /* after the query's filters, which may leave none */
    bool forks;    /* its thread is one that forks regions, and `region` is then always known */
    region_key region;
};

struct region_samples VECTOR(struct region_sample);

/* Appends those of the threads that ever enter the runtime, by process and then time. */
void find_region_samples(const struct query *query, const struct runtime_place *places,
                         struct region_samples *samples);
