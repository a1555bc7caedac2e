/* A process had one end of a pipe or a connection open. The numbers mean something only within a
 * run. A wait on several descriptors, as in poll, has a number for the whole set, with one row for
 * each member. */
#pragma once

#include "store/tables/process.h"

struct endpoint {
    uint64_t time_ns; /* when that was seen */
    process_id process;
    uint64_t number; /* as in the measure of a wait on it */
    uint64_t peer;   /* the number of the other end; 0 if it has none on this machine */
    bool is_set;
    uint64_t expires_ns; /* not saved: if it is open then, a newer row says so; 0: never */
};

TABLE(endpoint, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_NEAR_ROW(process, process),
      FIELD_NEAR(number), FIELD_NEAR(peer), FIELD_NUMBER(is_set));

/* It may stay open for as long as its process lives. */
static inline bool endpoint_clip(const struct store *store, void *row, uint64_t early_ns)
{
    struct endpoint *endpoint = row;
    uint64_t end_ns = process_at(store, endpoint->process)->end_ns;
    endpoint->time_ns += early_ns;
    return (!end_ns || end_ns > endpoint->time_ns) &&
           (!endpoint->expires_ns || endpoint->expires_ns > endpoint->time_ns);
}

TABLE_RULES(endpoint, .clip = endpoint_clip);
