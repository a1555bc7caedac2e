/* What happened to the sampled blocks of one stack and size, under --heap. A process's changes are
 * gathered for a few milliseconds, and always cut where it held most, so adding them up in time
 * order passes through its true peak. The rows of one time apply together. Rows are in no
 * particular order.
 *
 * A forked child starts with nothing: the blocks that it inherits stay its parent's. */
#pragma once

#include "base/hash.h"
#include "store/tables/stack.h"
#include "store/tables/thread.h"

#include <math.h>

/* A run has this property when the agent sampled its heap. Its number is the least interval. */
#define PROPERTY_HEAP "heap"
/* How many sampled allocations found no room. They are in no row. */
#define PROPERTY_HEAP_LOST "heap_lost"

enum heap_kind {
    HEAP_BLOCK,   /* from malloc, new and the like */
    HEAP_RESIZED, /* from realloc of another block, which counts as freed */
    HEAP_MAPPING, /* an anonymous mapping that the program made itself */
};

struct heap_change {
    uint64_t time_ns;
    uint64_t size;     /* of each block, as it was asked for */
    uint64_t interval; /* mean bytes between samples when they were taken; 1: every call */
    thread_id thread;  /* that allocated them, whichever freed them; never 0 */
    stack_id stack;    /* likewise; its leaf is the allocator's caller */
    enum heap_kind kind;
    uint32_t lifetime_bits; /* each of the `freed` lived less than 2^this ns, and at least half */

    /* Numbers of sampled blocks. */
    uint64_t allocated, freed;
    uint64_t abandoned; /* still held when their process ended */
    /* Begin or cease to be held without being allocated or freed: what was held when a window
     * began or a program executed another, and the pieces of a mapping that is partly unmapped. */
    uint64_t carried_in, carried_out;
};

TABLE(heap_change, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_NUMBER(size), FIELD_NUMBER(interval),
      FIELD_ROW(thread, thread), FIELD_NEAR_ROW(stack, stack), FIELD_NUMBER(kind),
      FIELD_NUMBER(lifetime_bits), FIELD_NUMBER(allocated), FIELD_NUMBER(freed),
      FIELD_NUMBER(abandoned), FIELD_NUMBER(carried_in), FIELD_NUMBER(carried_out));

/* The chance p that a block is sampled. One sampled block stands for 1/p blocks and size/p bytes,
 * and the variance of either weight w is w * w * (1 - p). An empty block counts as a byte here. */
static inline double heap_chance(uint64_t size, uint64_t interval)
{
    return interval <= 1 ? 1 : -expm1(-(double)GREATER(size, 1) / (double)interval);
}

/* By how many sampled blocks the row changes what is held. */
static inline int64_t heap_change_net(const struct heap_change *change)
{
    return (int64_t)(change->allocated + change->carried_in - change->freed - change->abandoned -
                     change->carried_out);
}

static inline void heap_change_carry(struct heap_change *change, int64_t net)
{
    change->allocated = change->freed = change->abandoned = change->lifetime_bits = 0;
    change->carried_in = net > 0 ? (uint64_t)net : 0;
    change->carried_out = net < 0 ? -(uint64_t)net : 0;
}

/* What was allocated before a window, and not freed, is held at its start. */
static inline bool heap_change_clip(const struct store *store, void *row, uint64_t early_ns)
{
    (void)store;
    struct heap_change *change = row;
    change->time_ns += early_ns;
    heap_change_carry(change, heap_change_net(change));
    return heap_change_net(change);
}

static inline uint64_t heap_change_key(const void *row)
{
    const struct heap_change *change = row;
    uint64_t hash = hash_mix(change->kind, map_key_pair(change->thread, change->stack));
    return hash_mix(hash_mix(hash, change->size), change->interval);
}

static inline bool heap_change_is_alike(const struct heap_change *a, const struct heap_change *b)
{
    return a->stack == b->stack && a->size == b->size && a->interval == b->interval &&
           a->thread == b->thread && a->kind == b->kind;
}

/* For rows that were clipped. */
static inline bool heap_change_join(void *sum, const void *row)
{
    if (!heap_change_is_alike(sum, row))
        return false;
    heap_change_carry(sum, heap_change_net(sum) + heap_change_net(row));
    return true;
}

static inline bool heap_change_is_void(const void *row)
{
    const struct heap_change *change = row;
    return !change->allocated && !change->freed && !change->abandoned && !heap_change_net(change);
}

TABLE_RULES(heap_change, .clip = heap_change_clip, .key = heap_change_key, .join = heap_change_join,
            .is_void = heap_change_is_void);
