/* The agent's own malloc() and its family, which the loader puts before the C library's. */
#pragma once

#include <stdint.h>

enum malloc_duty {
    /* Without --heap, and where the allocator behind them is watched in another way. */
    MALLOC_PASSES_ON,
    /* glibc's calls neither itself nor mmap() through the agent, so it needs a watcher only for the
     * calls that may be sampled. The others leave no frame of the agent's. */
    MALLOC_WATCHES_SOME,
    MALLOC_WATCHES_ALL,
};

void malloc_set_duty(enum malloc_duty duty);
/* For the calls that are surely not sampled: two functions that no watcher stands before, and that
 * call none that has one. */
void malloc_set_short_way(uintptr_t allocate, uintptr_t release);
