/* One process. Its name is that of the last program that it executed. */
#pragma once

#include "store/tables/run.h"

/* What its sockets showed when it waited on some. */
enum socket_role {
    SOCKET_ROLE_UNKNOWN,
    SOCKET_ROLE_CLIENT, /* it had only connections that it made itself */
    SOCKET_ROLE_SERVER, /* it listened, or had a connection that was accepted */
};

struct process {
    run_id run;
    row_id parent;
    uint32_t pid;
    text_id name;
    uint64_t start_ns, end_ns; /* since the start of the run; end_ns is 0 while it lives */
    text_id arguments;         /* with a NUL between each two; 0 when not known or withheld */
    text_id label;             /* not saved: the name as a loaded profile shows it, or 0 */
    enum socket_role socket_role;
    uint32_t rank_from_one; /* its MPI rank plus one, or 0 */
};

TABLE(process, TABLE_ENTITY, FIELD_ROW(run, run), FIELD_NEAR_ROW(parent, process), FIELD_NEAR(pid),
      FIELD_TEXT(name), FIELD_NEAR(start_ns), FIELD_NEAR(end_ns), FIELD_TEXT(arguments),
      FIELD_NUMBER(socket_role), FIELD_NUMBER(rank_from_one));

/* Counts a lifetime from `origin_ns`. An end before that becomes 1, as 0 would mean alive. */
static inline void lifetime_rebase(uint64_t *start_ns, uint64_t *end_ns, uint64_t origin_ns)
{
    *start_ns -= LESSER(*start_ns, origin_ns);
    if (*end_ns)
        *end_ns = *end_ns > origin_ns ? *end_ns - origin_ns : 1;
}

static inline void process_rebase(struct store *window, void *row, uint64_t start_ns)
{
    (void)window;
    struct process *process = row;
    lifetime_rebase(&process->start_ns, &process->end_ns, start_ns);
}

TABLE_RULES(process, .rebase = process_rebase);
