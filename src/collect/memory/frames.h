/* Keeps the machinery of --heap out of stacks. */
#pragma once

#include "collect/interface/host.h"

enum module_owner {
    MODULE_UNSEEN,
    MODULE_OF_AGENT,
    MODULE_OF_PROGRAM,
};

struct agent_frames {
    const struct collector_host *host;
    const struct map *heaps;                  /* struct process_heap, by pid */
    struct VECTOR(enum module_owner) modules; /* by row */
};

/* Drops the agent's frames between a caller and the allocator, so that the time in malloc() looks
 * as it does without --heap. Time in the agent itself stays the agent's. */
struct frame_provider agent_frames_provider(struct agent_frames *frames);

/* A sanitizer reports an allocation from deep inside its malloc(). */
stack_id stack_outside_sanitizer(const struct collector_host *host, stack_id stack);
