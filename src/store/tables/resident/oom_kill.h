/* A process ended just as the kernel counted a kill for lack of memory in its cgroup. */
#pragma once

#include "store/tables/process.h"

/* A property: the limit of the cgroup of the largest process. */
#define PROPERTY_MEMORY_LIMIT "memory_limit_bytes"

struct oom_kill {
    uint64_t time_ns;
    process_id process;
    bool died_of_sigkill; /* false: how it ended is not known, so the victim may be another */
};

TABLE(oom_kill, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_ROW(process, process),
      FIELD_NUMBER(died_of_sigkill));
