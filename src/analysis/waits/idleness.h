/* Tells a wait for work from a wait in the middle of work.
 *
 * A thread that serves has one wait that it comes back to whenever it has nothing to do: its home.
 * That is its outermost wait for input. Any other is made on behalf of some request. */
#pragma once

#include "analysis/waits/wait_sites.h"

struct thread_home {
    const struct wait_site *site; /* NULL when it was never seen in a wait that could be one */
    /* The same wait by another way, which the thread took before or after but never meanwhile, as
     * when an interpreter specialises a call; or NULL. */
    const struct wait_site *twin;
    bool serves; /* its work comes as requests from outside */
};

struct idleness {
    const struct store *store;
    struct wait_sites sites;
    struct thread_home *homes; /* by thread */
    /* Threads that serve do most of the work. The run's length then says nothing of its speed. */
    bool is_service;
    bool uses_mpi; /* which listens on sockets and runs event loops of its own */
};

/* Found on first use, it lasts as long as the query. */
const struct idleness *query_idleness(const struct query *query);

bool wait_is_at_home(const struct idleness *idleness, const struct sample *wait);
/* Whether the thread would have nothing to do, if the program is a service. */
bool wait_is_for_work(const struct idleness *idleness, const struct sample *wait);
