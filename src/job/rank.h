/* Whether an MPI launcher or a batch system started dwell, or a process, as one rank of a job. */
#pragma once

#include "base/memory.h"

struct job_rank {
    bool is_set;
    uint32_t number;
    uint32_t on_this_host; /* at least 1 */
};

struct job_rank rank_from_environment(void);
/* False unless an MPI launcher has given it one. */
bool rank_of_process(uint32_t pid, uint32_t *rank);
