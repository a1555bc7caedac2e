/* The kernel's counters of a process's memory. Reading them does not take its mmap lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct resident_reading {
    uint32_t pid, parent, threads;
    uint32_t tid; /* a thread that lives, through which /proc shows the memory */
    uint64_t start_ticks;
    uint64_t anonymous, file, shared; /* in bytes, as the next three */
    uint64_t swapped, mapped;
    uint64_t greatest; /* since its last exec */
    uint64_t repeated; /* what an older process counts too; the watcher sets it */
    uint64_t faults;
    uint64_t family; /* the same in processes that forked from one exec; 0 when not known */
    bool is_forked;  /* it has not executed a program of its own */
    bool is_gone;
    bool died_of_sigkill; /* known only of one that was not yet reaped */
};

static inline uint64_t resident_reading_bytes(const struct resident_reading *reading)
{
    return reading->anonymous + reading->file + reading->shared;
}

/* Adding up the faults takes time for each thread, so without `wants_faults` they are the first's.
 */
struct resident_reading resident_reading_take(uint32_t pid, bool wants_faults);

/* Whether a child of vfork still runs in its parent's memory. */
bool resident_reading_borrows(const struct resident_reading *child,
                              const struct resident_reading *parent);
