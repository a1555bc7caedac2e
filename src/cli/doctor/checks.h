/* Finds out what works on this machine by trying it, on children of this process. */
#pragma once

#include "base/vector.h"
#include "source/obstacle.h"

struct check {
    const char *name;
    const char *purpose;
    struct obstacle obstacle; /* zeroed when it works */
};

struct checks VECTOR(struct check);

/* The perf source comes first, and the ptrace source second. */
void checks_run(struct checks *checks);
void checks_free(struct checks *checks);
