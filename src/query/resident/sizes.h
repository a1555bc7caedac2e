/* The resident size over time, which every recording has. */
#pragma once

#include "query/query.h"
#include "store/tables/resident/resident_size.h"

/* It holds until the next point. */
struct resident_point {
    uint64_t time_ns, bytes;
    uint64_t greatest_bytes; /* since the point before */
};

struct resident_points VECTOR(struct resident_point);

/* Appends, in order of time, the size of one process, or with 0 of all in the run that the query
 * keeps. What several share then counts once, as far as that is known. --time is not applied. */
void query_resident_sizes(const struct query *query, run_id run, process_id process,
                          struct resident_points *points);

/* For each process, one of its threads that the query keeps, or 0. It lasts as the query does. */
const thread_id *query_process_threads(const struct query *query);
