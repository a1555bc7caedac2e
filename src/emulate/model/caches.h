/* Where in the memory hierarchy each access of a trace finds its line, and what that costs. */
#pragma once

#include "emulate/model/trace.h"

enum {
    REMEMBERED_LINES = 8192
};

struct caches {
    uint64_t bytes[CACHE_LEVELS];
    struct map granules; /* of all footprints */
    /* A line that two short traces both meet is in constant use. */
    uint64_t remembered[REMEMBERED_LINES];
};

/* The sizes of this machine's data caches; 0 for a level that it lacks or does not tell. */
void caches_read_sizes(uint64_t bytes[CACHE_LEVELS]);

/* Sets the pattern, the latency and the transfer of each access. The function's own accesses are
 * added to `function`. `space` tells processes apart. */
void caches_place(struct caches *caches, struct trace *trace, struct footprint *function,
                  uint64_t space);
