/* A routine's basic blocks and its nest of loops. A call that returns does not end a block. */
#pragma once

#include "code/routine.h"

struct indexes VECTOR(uint32_t);

struct block {
    uint32_t first, count; /* instructions */
    uint32_t loop;         /* the innermost, or NO_INDEX */
    struct indexes successors, predecessors;
    bool reachable; /* from the entry; padding and exception handlers are not */
    bool is_header; /* its loop is entered here */
};

struct loop {
    uint32_t parent; /* NO_INDEX, or a smaller index */
    uint32_t depth;  /* 1 is outermost */
    uint32_t header; /* a block: the first, if the loop has several ways in */
    uint32_t header_count;
    uint16_t vector_bits; /* the widest among its own instructions, inner loops aside */
};

struct flow_graph {
    /* In order of address. At the end comes an empty block for each jump table. */
    struct VECTOR(struct block) blocks;
    struct VECTOR(struct loop) loops;
    uint32_t *block_of; /* for each instruction */
    uint32_t entry;     /* a block, or NO_INDEX */
};

void flow_graph_build(struct flow_graph *graph, const struct routine *routine);
void flow_graph_free(struct flow_graph *graph);

/* Whether a block lies in a loop, or in one of its inner loops. */
bool loop_holds(const struct flow_graph *graph, uint32_t loop, uint32_t block);

/* The index of its last instruction. The block must not be empty. */
static inline uint32_t block_last(const struct block *block)
{
    return block->first + block->count - 1;
}
