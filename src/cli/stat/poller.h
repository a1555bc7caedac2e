/* Follows a process, its descendants and their threads by polling /proc. A thread that lives only
 * between two polls is not seen. */
#pragma once

#include "base/map.h"
#include "source/counters/meter.h"
#include "source/counters/usage.h"

struct polled_thread {
    uint32_t pid, tid;
    char name[THREAD_NAME_SIZE];
    struct usage first, last; /* `first` is zero for one that began after the first poll */
    struct meter meter;
    double unmetered_ns;            /* its CPU time before the meter was opened */
    struct meter_reading *readings; /* once it has ended, unless it had no meter */
    unsigned last_poll;
};

struct thread_poller {
    uint32_t root;
    const struct counters *counters; /* to count for each thread, or NULL */
    unsigned meter_flags;            /* for the threads of the first poll */
    struct VECTOR(struct polled_thread) threads;
    struct map live; /* from a tid to its index in `threads` */
    struct usage first, last;
    unsigned polls;
};

/* Returns false when the root has no thread left. The first poll sets the starting point. */
bool poller_poll(struct thread_poller *poller);
/* Of all the processes, from the first poll to the last. */
struct usage poller_usage(const struct thread_poller *poller);
/* Reads and closes the meters of the threads that still live. */
void poller_end(struct thread_poller *poller);
void poller_free(struct thread_poller *poller);
