/* Counts events for some threads, without sampling. */
#pragma once

#include "source/counters/counter.h"

#include <sys/types.h>

struct meter_reading {
    double count;
    double enabled_ns; /* the CPU time that was to be covered */
    double running_ns; /* the part of it for which the event had a counter */
};

struct meter_part {
    int descriptor;
    uint32_t counter;
    const struct encoding *encoding;
    bool leads;
};

/* A zeroed meter counts nothing. */
struct meter VECTOR(struct meter_part);

enum {
    METER_FROM_EXEC = 1,   /* instead of from now */
    METER_DESCENDANTS = 2, /* with the threads and processes that it starts later */
};

/* Adds one thread, or nothing when any of the available counters is refused for it. */
MUST_USE struct error *meter_add_thread(struct meter *meter, const struct counters *counters,
                                        pid_t thread, unsigned flags);
/* One reading for each counter, which the caller frees. Threads that have ended still count. */
struct meter_reading *meter_read(const struct meter *meter, const struct counters *counters);
void meter_close(struct meter *meter);

/* The count, scaled up to the whole time. NAN when the event never had a counter. */
double meter_estimate(const struct counter *counter, struct meter_reading reading);
