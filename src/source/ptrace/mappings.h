/* Follows a process's executable mappings without stopping its calls to mmap.
 *
 * An observation is held until /proc/PID/maps has been read after it. For most programs that is at
 * once. Where the file is long it is read less often, and an observation that may have come before
 * or after one library replaced another loses its stack. */
#pragma once

#include "base/vector.h"
#include "source/queue.h"

struct known_mapping {
    uint64_t start, end;
    uint64_t identity; /* of the file, and of where in it the addresses lead */
};

struct known_mappings VECTOR(struct known_mapping);

/* A zeroed one with its `pid` and `read_at` set is ready. */
struct mappings {
    uint32_t pid;
    struct known_mappings known; /* by address */
    struct VECTOR(struct event *) held;
    uint64_t read_at, due_at;
    bool has_leak_checker;
};

/* Takes a sample or a glimpse. */
void mappings_submit(struct mappings *mappings, struct event_queue *queue, struct event *event);
/* Pushes what has changed, and then what was held. `tid` is a thread that may still be alive. */
void mappings_refresh(struct mappings *mappings, struct event_queue *queue, uint32_t tid);
/* The address space is gone: pushes what was held, and forgets the rest. */
void mappings_clear(struct mappings *mappings, struct event_queue *queue);
