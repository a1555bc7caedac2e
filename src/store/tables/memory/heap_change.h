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
