/* The sampled blocks that each process holds at the event being delivered. The agent's client for
 * the heap keeps them up to date, and other collectors may look. */
#pragma once

#include "store/tables/memory/heap_change.h"

struct heap_block {
    uint64_t address, size, interval; /* heap_chance() gives its weight */
    uint64_t born;                    /* on CLOCK_MONOTONIC */
    thread_id thread;
    stack_id stack;
    enum heap_kind kind;
    bool is_inherited; /* from before a fork; `thread` is then another process's */
};

struct heap_blocks VECTOR(struct heap_block);

/* A zeroed one is ready. */
struct live_heaps {
    struct map by_pid;
    struct agent_hold *hold; /* in the agent's area, once that is open */
};

/* NULL unless the agent samples that process's allocator. It holds until the next event. */
const struct heap_blocks *live_heaps_blocks(struct live_heaps *heaps, uint32_t pid);
