/* Gives stacks to the waits that no off-CPU sample saw.
 *
 * Every wait is timed, but a short one is seldom seen. The chance of that depends on its length
 * alone, so the seen waits of a thread are a fair sample of its waits of the same length. Unseen
 * waits are kept here until one of their length is seen, which then stands for them. */
#pragma once

#include "record/time/charger.h"

struct wait {
    uint64_t start, blocked_ns, runnable_ns;
    stack_id stack; /* 0 when it was not seen */
    measure_id measure;
};

struct wait_pool {
    struct VECTOR(struct wait) * bands; /* by the logarithm of their length */
};

void wait_charge(struct charger *charger, thread_id thread, const struct wait *wait);

/* For a wait that was timed from its start to its end. */
void wait_pool_add(struct wait_pool *pool, struct charger *charger, thread_id thread,
                   const struct wait *wait);
/* Charges the waits that began before `time` to [no stack]. */
void wait_pool_expire(struct wait_pool *pool, struct charger *charger, thread_id thread,
                      uint64_t time);
void wait_pool_free(struct wait_pool *pool);
