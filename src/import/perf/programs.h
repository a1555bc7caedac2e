/* The processes and threads of a perf.data file. Only those with samples get rows. */
#pragma once

#include "process/address_space.h"

/* To start one, set `store` and `run` and leave the rest zero. */
struct perf_programs {
    struct store *store;
    run_id run;
    struct map processes, threads; /* by pid and by tid */
};

void perf_programs_free(struct perf_programs *programs);

/* Follows a fork, an exec, a new name or an exit. `time` is on the run's time line. */
void perf_programs_follow(struct perf_programs *programs, const struct event *event, uint64_t time);
struct address_space *perf_programs_space(struct perf_programs *programs, uint32_t pid);
thread_id perf_programs_thread(struct perf_programs *programs, uint32_t pid, uint32_t tid);
