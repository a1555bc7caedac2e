/* Chooses which allocations to report. A thread counts down a random number of bytes, drawn from
 * the exponential distribution, so that every byte has the same chance whatever came before it.
 * Each range of sizes has its own count and its own interval: a flood of one kind of block then
 * costs the others no samples. */
#pragma once

#include "addresses.h"
#include "channel.h"

enum {
    SMALL_CLASSES = 4,
    LARGE_BLOCK = 65536,
};

extern PER_THREAD uint64_t bytes_to_sample[SMALL_CLASSES];

/* Below 16, 256, 4,096 and 65,536 bytes. The size is not 0. */
static inline size_t small_class(size_t size)
{
    return (unsigned)(63 ^ __builtin_clzl(size)) / 4;
}

/* For a size from 1 to below LARGE_BLOCK. */
static inline bool sampler_skips_small(size_t size)
{
    uint64_t *left = &bytes_to_sample[small_class(size)];
    if (__builtin_expect(size >= *left, 0))
        return false;
    *left -= size;
    return true;
}

/* Counts a block that is surely not sampled. Any other must go to heap_note_block(). */
static inline bool sampler_skips(size_t size)
{
    return size < LARGE_BLOCK && sampler_skips_small(size + !size);
}

/* False when the heap cannot be sampled. */
bool sampler_start(void);
/* Whether allocations are wanted now. Frees are wanted during a pause too. */
bool sampler_is_on(void);

/* After the allocator gave a block. `caller` is any number that tells call sites apart. */
void heap_note_block(const void *block, size_t size, enum agent_heap_action action,
                     uintptr_t caller);
/* Before it is given one back for which addresses_may_hold(). True if that was a sampled one. */
bool heap_note_free(const void *block, enum agent_heap_action action);
/* After realloc() failed for such a block. */
void heap_note_kept(const void *block);

/* These two write a record with a stack, and one without. */
size_t heap_send_allocation(struct agent_heap_event event);
void heap_send(enum agent_record_type type, struct agent_heap_event event);
