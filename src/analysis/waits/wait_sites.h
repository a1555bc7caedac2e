/* What the stack of a wait says about it: how the thread waits, and which code chose to.
 *
 * A server waits for everything in one function around epoll_wait or a condition. Such a wrapper
 * says nothing, so a wait is named by the code that called it. */
#pragma once

#include "query/origin.h"
#include "query/query.h"

enum wait_way {
    WAY_OTHER, /* for the disk, a lock, room to write or a core: never for work */
    WAY_REST,  /* a sleep, a signal, a join or a child */
    WAY_CONDITION,
    WAY_READ, /* of a socket or a pipe */
    WAY_ACCEPT,
    WAY_POLL, /* or select */
    WAY_EPOLL,
};

static inline bool wait_way_multiplexes(enum wait_way way)
{
    return way == WAY_POLL || way == WAY_EPOLL;
}

struct wait_site {
    struct program_call call; /* in the code that chose to wait */
    function_id caller;       /* the next of the program's functions outward, or 0 */
    function_id innermost;    /* of the program's functions */
    uint64_t path;            /* a hash of the program's functions in the stack */
    uint32_t depth;           /* how many those are */
    enum wait_way way;
    bool names_lock;   /* the program's own way to take a lock, going by a function's name */
    bool in_scheduler; /* a runtime has parked a thread for which it has no task */
    bool is_runtimes;  /* Go's scheduler or MPI polls, not a loop of the program's */
};

struct wait_sites {
    const struct store *store;
    struct VECTOR(struct wait_site) list;
    struct map index; /* by stack and kind of wait; each holds an index plus one */
};

/* Of all waits in the profile. Of the query's options only --hide and --no-inline count. */
void wait_sites_find(struct wait_sites *sites, const struct query *query);
void wait_sites_free(struct wait_sites *sites);
const struct wait_site *wait_site_of(const struct wait_sites *sites, const struct sample *wait);

/* The `path` of any stack. */
uint64_t stack_program_path(const struct store *store, stack_id stack);

/* Whether a name holds one of these words, in snake_case or CamelCase. They end with NULL. */
bool name_has_word(const char *name, const char *const *words);
