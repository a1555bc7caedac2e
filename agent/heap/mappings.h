/* The anonymous memory that a program maps itself. Every such call is reported, since it is slow
 * anyway and may be undone in parts. What an allocator maps, to carve blocks from, is not. */
#pragma once

#include "watchers.h"

void mappings_start(void);
/* Calls from this code are an allocator's. */
void mappings_ignore_code(uintptr_t start, uintptr_t end);

/* For an allocator that has an mmap() of its own, which the loader may put before the agent's. */
extern uintptr_t allocators_mmap;
void *watch_allocators_mmap(void *wanted, size_t size, int access, int flags, int file,
                            long offset);
watcher watch_munmap, watch_mremap;
