/* Sampled memory accesses, by where their data came from. */
#pragma once

#include "query/query.h"
#include "store/tables/counters/memory_access.h"

struct access_sum {
    uint64_t samples;
    double accesses;
    double timed, cycles; /* the accesses whose latency was measured, and that latency together */
};

struct access_group {
    enum data_source source;
    bool is_store;
    function_id function;
    text_id object;
    uint64_t lowest_address, highest_address;
    struct access_sum sum;
};

struct accesses {
    struct access_sum total, by_source[DATA_SOURCE_COUNT];
    struct VECTOR(struct access_group) groups; /* the most cycles first */
};

void query_accesses(const struct query *query, struct accesses *accesses);
void accesses_free(struct accesses *accesses);

const char *data_source_name(enum data_source source);
