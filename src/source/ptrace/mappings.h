/* Follows a process's executable mappings without stopping its calls to mmap.
 *
 * While a program loads and unloads libraries, /proc/PID/maps is read before the thread goes on.
 * Otherwise an observation is held until the file has been read after it, which for a long file is
 * seldom. One that may have come before or after one library replaced another loses its stack. */
#pragma once

#include "base/vector.h"
#include "source/queue.h"

struct known_mapping {
    uint64_t start, end;
    uint64_t identity; /* of the file, and of where in it the addresses lead */
    bool is_file;
};

struct known_mappings VECTOR(struct known_mapping);

/* A zeroed one with its `pid` and `read_at` set is ready. */
struct mappings {
    uint32_t pid;
    struct known_mappings known; /* by address */
    struct VECTOR(struct event *) held;
    uint64_t read_at, due_at;
    uint64_t cost;           /* of a reading */
    uint64_t changing_until; /* more libraries may well come and go */
};

/* Whether to refresh them while a thread stands still at `pc`, which may be 0. What was seen of it
 * can then be pushed, and need not be submitted. */
bool mappings_are_changing(const struct mappings *mappings, uint64_t pc, uint64_t now);
/* Takes a sample or a glimpse. */
void mappings_submit(struct mappings *mappings, struct event_queue *queue, struct event *event);
/* Pushes what has changed, and then what was held. `tid` is a thread that may still be alive. */
void mappings_refresh(struct mappings *mappings, struct event_queue *queue, uint32_t tid);
/* The address space is gone: pushes what was held, and forgets the rest. */
void mappings_clear(struct mappings *mappings, struct event_queue *queue);
