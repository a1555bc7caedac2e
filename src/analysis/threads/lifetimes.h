/* How long each thread, or each whole process, was running, runnable and blocked. */
#pragma once

#include "query/query.h"

struct lifetime {
    row_id id; /* of the thread or the process */
    uint32_t threads;
    struct amount amount; /* of the query's metric */
    /* NAN when not measured. They are the kernel's own figures where the query keeps whole lives,
     * and otherwise sums of samples. */
    double cpu_ns, runnable_ns, blocked_ns;
    double wall_ns;      /* a thread's is the sum of those three; a process's is its elapsed time */
    function_id hottest; /* by the query's metric, without callees; 0 when there is none */
};

struct lifetimes VECTOR(struct lifetime);

enum lifetime_scope {
    LIFETIME_OF_THREAD,
    LIFETIME_OF_PROCESS,
};

/* Those that the query keeps, the largest amount first. Free them with vector_free(). */
void query_lifetimes(const struct query *query, enum lifetime_scope scope,
                     struct lifetimes *lifetimes);

/* By the kernel's figures; 0 where they were not recorded. */
static inline double thread_life_ns(const struct thread *thread)
{
    return (double)thread->running_ns + (double)thread->runnable_ns + (double)thread->blocked_ns;
}
