/* Works out what a blocked thread waits for, from its system call. */
#pragma once

#include "source/threads/sockets.h"
#include "store/tables/measure.h"

#include <limits.h>

struct wait_reason {
    enum wait_kind kind;
    uint64_t futex;
    char object[PATH_MAX]; /* "" when there is none */
};

void wait_reason_find(struct wait_reason *reason, const struct watch *watch,
                      const struct call *call, struct socket_names *sockets);
