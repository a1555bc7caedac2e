/* The resident size divided by use, and by the stack that allocated, from the scans of --heap. */
#pragma once

#include "query/query.h"
#include "store/tables/resident/resident_part.h"
#include "store/tables/sample.h"

/* One scan, of the processes that the query keeps. A page that several have counts once. */
struct resident_division {
    run_id run;
    uint64_t time_ns;
    uint64_t bytes[RESIDENT_OTHER + 1], total_bytes;
    uint64_t agent_bytes; /* of the other */
    uint64_t bytes_without_agent;
    process_id first, largest;
    size_t processes;
};

struct resident_divisions VECTOR(struct resident_division);
struct resident_samples VECTOR(struct sample);

/* Appends the scans of a run that the query keeps, in order of time. */
void query_resident_divisions(const struct query *query, run_id run,
                              struct resident_divisions *divisions);
/* Of those, the first that was as great as any but for a hundredth, leaving out the agent. False
 * when there is none. */
bool query_resident_peak(const struct query *query, run_id run, struct resident_division *peak);
/* Appends the pages of a scan by stack, as samples without a measure. */
void query_resident_samples(const struct query *query, const struct resident_division *division,
                            struct resident_samples *samples);

/* Such as "heap". */
const char *resident_use_name(enum resident_use use);
