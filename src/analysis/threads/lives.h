/* How threads, or whole processes, spent their lives. */
#pragma once

#include "query/query.h"

struct life {
    row_id id; /* of the thread or the process */
    uint32_t threads;
    struct amount amount; /* of the query's metric */
    /* NAN when not measured. They are the kernel's own figures where the query keeps whole lives,
     * and otherwise sums of samples. */
    double cpu_ns, runnable_ns, blocked_ns;
    double wall_ns;      /* a thread's is the sum of those three; a process's is its elapsed time */
    function_id hottest; /* by the query's metric, without callees; 0 when there is none */
};

struct lives VECTOR(struct life);

enum life_scope {
    LIFE_OF_THREAD,
    LIFE_OF_PROCESS,
};

/* Those that the query keeps, the largest amount first. Free them with vector_free(). */
void query_lives(const struct query *query, enum life_scope scope, struct lives *lives);
