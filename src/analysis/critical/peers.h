/* Who is at the other end of the pipe or socket that a thread waits on. This needs no times, so it
 * works on summed samples too. */
#pragma once

#include "store/rows.h"
#include "store/tables/waits/endpoint.h"

struct held_end {
    uint64_t number, running_ns; /* the time of the process that holds it */
    run_id run;
    endpoint_id row;
};

struct peers {
    const struct store *store;
    struct VECTOR(struct held_end) ends; /* by run, then number */
};

void peers_open(struct peers *peers, const struct store *store);
void peers_free(struct peers *peers);

enum peer_place {
    PEER_UNKNOWN, /* the wait is on no descriptor, or the recording does not say */
    PEER_OUTSIDE,
    PEER_RECORDED,
    PEER_EITHER, /* a set of descriptors, of which only some lead to recorded processes */
};

enum {
    MOST_PEERS = 64
};

struct peer_list {
    enum peer_place place;
    /* Those that had the other end open, the busiest first. The waiting process is among them only
     * if no other is. */
    process_id processes[MOST_PEERS];
    size_t count;
    uint64_t channel; /* the same from both ends; 0 when not known */
};

void peers_find(const struct peers *peers, thread_id thread, measure_id measure,
                struct peer_list *list);
