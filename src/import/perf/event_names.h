/* Turns the names that perf gives its events into metrics. */
#pragma once

#include "store/rows.h"

/* A zeroed one is empty. */
struct event_names {
    struct map measures; /* by the text of perf's name */
    struct map owners;   /* by the text of a metric's name: the event that has it */
};

/* A clock becomes "cpu", and cpu_core/cycles/P and cpu_atom/cycles/P both become "cycles". An
 * event that would clash with another, as cycles:k with cycles:u, keeps its whole name. */
measure_id event_names_measure(struct event_names *names, struct store *store, const char *name);
void event_names_free(struct event_names *names);
