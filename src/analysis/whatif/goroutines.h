/* Goroutines move from thread to thread, so the threads of a Go program do not show what waits for
 * what. Its samples do show which code runs beside which, and in how many threads at once.
 *
 * Code that never runs beside some other code is a stage of its own. A stage takes as long as its
 * work needs on all cores, or as any one of its functions needs in as many threads as that was seen
 * in, whichever is longer. */
#pragma once

#include "base/vector.h"
#include "store/rows.h"

enum {
    MOST_GO_FUNCTIONS = 64
};

struct go_stack {
    stack_id stack;
    uint8_t stage;
    uint64_t functions; /* a bit for each notable function that is on it */
    double running_ns, elapsed_ns;
};

struct goroutines {
    process_id process; /* 0 unless a Go program does most of the work */
    double cores;
    struct VECTOR(struct go_stack) stacks; /* by stage */
    unsigned widths[MOST_GO_FUNCTIONS];    /* how many threads run each function at once */
};

/* The part of the process's time that is left if these stacks, by id, run for that part less. */
double goroutines_time_left(const struct goroutines *goroutines, const bool *stacks, double cut);
void goroutines_free(struct goroutines *goroutines);
