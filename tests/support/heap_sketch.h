/* Adds a heap to a sketch, sampled as the agent samples it. Times are in milliseconds. */
#pragma once

#include "support/sketch.h"

#include "base/random.h"

/* In place of a time at which blocks are freed. */
#define NEVER (-1)

struct heap_sketch {
    struct sketch sketch;
    struct random random;
    uint64_t interval;
    double length;
};

void heap_sketch_free(struct heap_sketch *heap);

/* Starts a run of that length, in which a block is sampled every `interval` bytes. */
void heap_sketch_run(struct heap_sketch *heap, double length, uint64_t interval);
/* Those that are never freed are left at the end of the run. */
void heap_sketch_blocks(struct heap_sketch *heap, const char *stack, uint64_t count, uint64_t size,
                        double born, double freed);
