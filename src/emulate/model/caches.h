/* Where in the memory hierarchy each access of a trace finds its line and its page, and what that
 * costs. */
#pragma once

#include "emulate/core_speed.h"
#include "emulate/model/timings.h"
#include "emulate/model/trace.h"

enum {
    REMEMBERED_LINES = 8192
};

/* What the cost of fetching one line depends on. */
struct placement {
    float bytes;       /* that compete with it for the caches */
    float paged_bytes; /* of the small pages that compete with its own for the TLB */
    /* A walk down the columns of `whole_bytes` meets this share of its lines for the first time. */
    float fresh_share, whole_bytes;
    bool is_stream, is_written;
    bool is_aliased; /* the lines around it in time all fall in one set of level 1 */
    bool is_recent;  /* another trace met it, so it is in constant use */
    bool lingers;    /* its stream goes over one block many times */
};

/* Cycles: until the data is there, and for which the fetch keeps other fetches back. */
struct miss_cost {
    timings latency, transfer;
};

struct caches {
    uint64_t bytes[CACHE_LEVELS];
    struct core_speed speed;
    bool (*has_huge_page)(uint32_t pid, uint64_t address); /* NULL: none has */
    struct map granules;                                   /* of all footprints */
    uint64_t remembered[REMEMBERED_LINES];
    struct VECTOR(struct placement)
        placements; /* by line, of those that the latest trace fetches */
};

/* The sizes of this machine's data caches; 0 for a level that it lacks or does not tell. */
void caches_read_sizes(uint64_t bytes[CACHE_LEVELS]);

/* Sets the placements, and the pattern, the latency and the transfer of each access. The function's
 * own accesses are added to `function`. */
void caches_place(struct caches *caches, struct trace *trace, struct footprint *function,
                  uint32_t pid);
struct miss_cost caches_cost(const struct caches *caches, const struct placement *place);
void caches_free(struct caches *caches);
