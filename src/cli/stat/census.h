/* Follows a process, its descendants and their threads by looking at /proc again and again. A
 * thread that lives only between two looks is not seen. */
#pragma once

#include "base/map.h"
#include "source/counters/meter.h"
#include "source/counters/usage.h"

struct census_thread {
    uint32_t pid, tid;
    char name[THREAD_NAME_SIZE];
    struct usage first, last; /* `first` is zero for one that began after the census */
    struct meter meter;
    double unmetered_ns;            /* its CPU time before the meter was opened */
    struct meter_reading *readings; /* once it is retired, unless it had no meter */
    unsigned last_look;
};

struct census {
    uint32_t root;
    const struct counters *counters; /* to count for each thread, or NULL */
    unsigned meter_flags;            /* for the threads of the first look */
    struct VECTOR(struct census_thread) threads;
    struct map live; /* from a tid to its index in `threads` */
    struct usage first, last;
    unsigned looks;
};

/* Returns false when the root has no thread left. The first look sets the starting point. */
bool census_look(struct census *census);
/* Of all the processes, from the first look to the last. */
struct usage census_usage(const struct census *census);
/* Reads and closes the meters of the threads that still live. */
void census_end(struct census *census);
void census_free(struct census *census);
