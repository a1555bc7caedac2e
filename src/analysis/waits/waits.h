/* Waits, by what was waited for and where, with those that held the program up first. */
#pragma once

#include "analysis/threads/timeline.h"
#include "analysis/waits/idleness.h"
#include "query/query.h"

struct wait_part {
    function_id function;
    double wait_ns;
};

/* Waits for a core say little of the code that they interrupt, so they are all one group. */
struct wait_group {
    enum wait_kind kind;
    char *object;             /* or NULL */
    function_id function;     /* that chose to wait: see wait_sites.h */
    struct program_call call; /* of its longest wait */
    uint32_t threads;
    double wait_ns, longest_ns;
    double stall_ns;    /* its share of the time in which no thread worked */
    double critical_ns; /* on the critical path; NAN if the profile has none */
    double delay_ns; /* what it ranks by: wait_ns where it delays work, else the greater of those */
    bool idle;       /* it held nothing up: its threads had nothing to do meanwhile */
    bool for_work;   /* a service's threads wait here for requests */
    bool is_lock;    /* whatever its kind, the program takes a lock this way */
    /* Largest first: the callers of `function`, or the functions that waited for a core. */
    struct VECTOR(struct wait_part) parts;
    struct VECTOR(stack_id) stacks;
};

struct wait_groups VECTOR(struct wait_group);

/* Whatever the query's metric is. */
void query_waits(const struct query *query, const struct timeline *timeline,
                 struct wait_groups *groups);
/* The same by the query's own timeline, gathered on first use. They last as long as the query. */
const struct wait_groups *query_wait_groups(const struct query *query);
void wait_groups_free(struct wait_groups *groups);
