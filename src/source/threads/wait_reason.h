/* Works out what a blocked thread waits for, from its system call. */
#pragma once

#include "process/events/event.h"
#include "source/threads/sockets.h"

#include <limits.h>

struct wait_reason {
    enum wait_kind kind;
    uint64_t futex;
    struct wait_ending ending;
    char object[PATH_MAX]; /* "" when there is none */
};

void wait_reason_find(struct wait_reason *reason, const struct watch *watch,
                      const struct call *call, struct socket_names *sockets);
/* For a thread whose call may not be read. False if it is not blocked. */
bool wait_reason_from_outside(struct wait_reason *reason, const struct watch *watch);
