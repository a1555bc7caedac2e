/* A watcher calls one of an allocator's functions, and tells the sampler what that did. There is
 * one for each order of arguments. It passes five on, whatever they mean, and takes the function
 * as a sixth. */
#pragma once

#include "channel.h"

typedef uintptr_t allocator_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
typedef uintptr_t watcher(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                          allocator_function *real);

/* Each is named for a function whose first arguments it expects. */
watcher watch_malloc, watch_calloc, watch_memalign, watch_posix_memalign, watch_strdup;
watcher watch_realloc, watch_reallocarray, watch_free;

/* While a watcher's function runs. What it allocates and maps then is its own affair. */
extern PER_THREAD volatile bool is_in_allocator;
