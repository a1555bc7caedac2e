/* Where the accounts of all threads are written. Times in this folder are on the run's time line.
 */
#pragma once

#include "store/rows.h"

struct books {
    struct store *store;
    bool sees_switches;
    bool sees_schedule; /* the source polls each thread instead */
    bool paused;
    measure_id cpu, runnable;
};

/* Adds one sample row, unless the weight is 0. */
void books_charge(struct books *books, struct sample sample);
/* The weight was measured, but has no stack of its own. */
void books_charge_marker(struct books *books, struct sample sample, const char *marker);

measure_id books_runnable(struct books *books);
