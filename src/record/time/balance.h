/* Sets the CPU time that has rows against what the kernel counted, and gives the rest rows too. */
#pragma once

#include "record/time/books.h"

#include <sys/resource.h>

struct shortfall {
    thread_id thread;
    uint64_t ns;
};

struct balance {
    uint64_t running_ns, charged_ns;
    size_t threads;
    struct VECTOR(struct shortfall) shortfalls;
};

/* Call it once for each thread, when it has ended. */
void balance_add_thread(struct balance *balance, thread_id thread, uint64_t running_ns,
                        uint64_t charged_ns);
/* Fills in the run's CPU times. `usage` is NULL unless it covers just what was recorded, and
 * `counted_ns` is the source's own total, or 0. */
void balance_settle(const struct balance *balance, struct books *books, run_id id,
                    const struct rusage *usage, uint64_t counted_ns);
