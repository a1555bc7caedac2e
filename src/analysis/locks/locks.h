/* Contended locks: exactly and with their holders where the agent saw them, and otherwise from
 * futex waits. Locks of one name are one group, in whichever process they lie. */
#pragma once

#include "query/query.h"
#include "store/tables/locks/lock.h"

struct lock_stack {
    stack_id stack;
    double wait_ns;
};

struct lock_stacks VECTOR(struct lock_stack);

/* One wait, which lasts `length_ns`, or one release that ended others' waits. */
struct lock_event {
    thread_id thread;
    stack_id stack;
    bool is_holder;
    uint64_t start_ns, length_ns;
    double wait_ns;
};

struct lock_group {
    char *name;
    enum lock_kind kind;
    uint32_t instances;     /* in one run, at most */
    uint64_t address;       /* of the first */
    uint32_t still_waiting; /* threads, at the end of their run */
    thread_id holder;       /* whom some of them waited for, or 0 */
    stack_id holder_stack;  /* where that thread was last seen, or 0 */
    double wait_ns;
    double waits, longest_ns; /* NAN unless the agent counted them, and nothing is filtered */
    struct lock_stacks waiters, holders;     /* largest first */
    struct VECTOR(struct lock_event) events; /* only from query_lock_events() */
};

struct lock_groups VECTOR(struct lock_group);

/* Those that exclude, largest wait first; then conditions, semaphores and barriers. */
void query_locks(const struct query *query, struct lock_groups *groups);
/* The same, and each group lists the events that it is the sum of. */
void query_lock_events(const struct query *query, struct lock_groups *groups);
void lock_groups_free(struct lock_groups *groups);

struct lock_function {
    function_id function; /* the innermost of the program's own */
    site_id site;         /* its heaviest line */
    double wait_ns;
};

struct lock_functions VECTOR(struct lock_function);

/* Largest first. Free them with vector_free(). */
void lock_stacks_by_function(const struct store *store, const struct lock_stacks *stacks,
                             struct lock_functions *functions);

/* A sentence on why a plain futex has no holders. */
const char *lock_holders_advice(const struct store *store);
const char *lock_kind_name(enum lock_kind kind);
/* False for the kinds that wait for an event rather than for a holder. */
bool lock_kind_excludes(enum lock_kind kind);
