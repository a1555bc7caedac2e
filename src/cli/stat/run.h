/* Counts one run of a program, or one interval of a running process. */
#pragma once

#include "cli/stat/poller.h"

/* What was counted in some interval of time. */
struct stat_counts {
    double end_ns, wall_ns; /* `end_ns` is since the start of the run */
    struct usage usage;
    struct meter_reading *readings; /* one for each counter, or NULL when none was counted */
};

struct stat_options {
    char *const *command;
    long pid;
    double duration_s, interval_s;
    bool per_thread;
    /* Those that the kernel refuses for this program are marked unavailable. */
    struct counters *counters;
    void (*on_interval)(void *context, const struct stat_counts *counts);
    void *context;
};

struct stat_run {
    struct stat_counts total;
    struct thread_poller poller;
    int status;       /* as a shell gives it; 126 or 127 when the program could not start */
    bool interrupted; /* dwell was asked to end */
};

/* Call it in the process that job/front.h starts for the recorder. The run needs
 * stat_run_free() even after a failure. */
MUST_USE struct error *stat_run(const struct stat_options *options, struct stat_run *run);
void stat_run_free(struct stat_run *run);
