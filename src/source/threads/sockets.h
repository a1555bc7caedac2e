/* Names the peers of another process's sockets, from the tables under /proc/PID/net. */
#pragma once

#include "base/map.h"
#include "source/threads/watch.h"

/* A zeroed one is ready. */
struct socket_names {
    struct map by_inode;
    size_t fresh_count;    /* after the first reading into the empty map */
    uint64_t next_reading; /* the tables are slow to read, so that is rationed */
};

/* Such as "tcp 10.0.0.7:5432", "tcp listening on 0.0.0.0:80" or "unix /run/db", or NULL. Valid
 * until the next call. */
const char *socket_name(struct socket_names *names, const struct watch *watch, uint64_t inode);
void socket_names_free(struct socket_names *names);
