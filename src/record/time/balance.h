/* At the end of a run, compares the CPU time in its samples with what the kernel counted, and
 * charges the difference too, so that the totals agree. */
#pragma once

#include "record/time/account.h"

#include <sys/resource.h>

struct shortfall {
    thread_id thread;
    uint64_t ns;
};

struct balance {
    uint64_t running_ns, counted_ns, system_ns; /* sums over the threads */
    uint64_t charged_ns, kernel_ns;
    uint64_t covered_ns;       /* the sum of what EVENT_FORK gives */
    struct cpu_time processes; /* of the target's processes, where the source has read it */
    size_t threads, unmeasured_threads;
    struct VECTOR(struct shortfall) shortfalls;
};

/* Call it once for each thread, when it has ended. `running_ns` is 0 where it is not measured. */
void balance_add_thread(struct balance *balance, thread_id thread, uint64_t running_ns,
                        const struct account *account);
/* Fills in the run's CPU times. `usage` is NULL unless it covers just what was recorded, and
 * `clock_ns` is the source's own total, or 0. */
void balance_settle(const struct balance *balance, struct charger *charger, run_id id,
                    const struct rusage *usage, uint64_t clock_ns);
