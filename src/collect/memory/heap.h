/* One process's sampled blocks. Each change to them is logged, unless the block was inherited. */
#pragma once

#include "base/range_map.h"
#include "collect/interface/host.h"
#include "collect/memory/blocks.h"
#include "collect/memory/changes.h"

/* Pages that the program mapped: a block, or address space that it only reserved. */
struct mapped_range {
    uint64_t start, end;
    bool is_reserved;
};

struct process_heap {
    const struct collector_host *host;
    uint64_t now; /* of the event being delivered, on CLOCK_MONOTONIC */
    struct heap_blocks blocks;
    struct map index;        /* of each block, plus one, by its address */
    struct range_map ranges; /* of struct mapped_range */
    struct change_log log;
    bool sees_allocator;
    struct address_range detours; /* code that the agent wrote, to divert an allocator */
    /* Most children soon execute another program, so a parent's blocks are copied only when they
     * are needed. */
    struct process_heap *parent;
    uint64_t forked_at;
};

enum block_passage {
    BLOCK_ALLOCATED,
    BLOCK_CARRIED_IN,
    BLOCK_FREED,
    BLOCK_ABANDONED,
    BLOCK_CARRIED_OUT,
};

/* Whatever lay at its address was freed unseen. */
void heap_add(struct process_heap *heap, struct heap_block block, enum block_passage passage);
/* Valid until the next change; NULL when there is none. */
const struct heap_block *heap_find(const struct process_heap *heap, uint64_t address,
                                   bool is_mapping);
/* The last of `blocks` takes its place. */
void heap_remove(struct process_heap *heap, const struct heap_block *block,
                 enum block_passage passage);
/* Copies the blocks of `parent`, if that is still to do. */
void heap_inherit(struct process_heap *heap);
void heap_free(struct process_heap *heap);

/* The mapping that holds an address, or NULL. */
const struct heap_block *heap_mapping_at(const struct process_heap *heap, uint64_t address);
void heap_unmap(struct process_heap *heap, uint64_t start, uint64_t size);
void heap_reserve(struct process_heap *heap, uint64_t start, uint64_t size);
/* Allocates those parts of a mapping that were reserved. */
void heap_open_reserved(struct process_heap *heap, struct heap_block mapping);
