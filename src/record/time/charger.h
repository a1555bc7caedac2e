/* To charge time is to add a sample row for it. The accounts of all threads do so through one
 * charger. Times in this folder are in nanoseconds since the start of the run. */
#pragma once

#include "base/clock.h"
#include "store/rows.h"

struct charger {
    struct store *store;
    bool sees_switches; /* the source reports each context switch */
    bool sees_schedule; /* the source polls each thread instead */
    bool paused;
    measure_id cpu, runnable;
};

/* Finer times would be noise, and noise does not compress. */
static inline uint64_t saved_time(uint64_t ns)
{
    return ns - ns % MICROSECOND;
}

/* Adds one sample row, unless the weight is 0. Both ends of a wait are rounded, so that its length
 * has no bias. */
void charger_add_sample(struct charger *charger, struct sample sample);
/* The weight was measured, but has no stack of its own. */
void charger_add_marker(struct charger *charger, struct sample sample, const char *marker);

/* The measure of waiting for a core. */
measure_id charger_runnable(struct charger *charger);
