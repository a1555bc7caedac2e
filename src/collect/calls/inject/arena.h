/* The memory file that a program and its forks count in: a struct count_control, and then count
 * blocks. It has no name, so it goes away with its last mapping. For the tracer's thread alone.
 *
 * A block keeps its place and size for good, because a thread that the tracer has lost may still be
 * counting in it. */
#pragma once

#include "code/routine.h"
#include "collect/calls/patch/count_block.h"

/* Each has four times the size of the one before. */
enum {
    BLOCK_CLASSES = 9
};

struct block_place {
    uint64_t offset; /* in the file */
    unsigned size_class;
};

struct arena {
    struct count_control *control;
    uint64_t address; /* of the file's start, in every process that shares it */
    uint8_t *memory;
    uint64_t mapped, used, capacity;
    struct addresses free[BLOCK_CLASSES]; /* offsets */
    unsigned users;
};

/* Takes an empty file. NULL after a failure. */
struct arena *arena_open(int file, uint64_t address);
/* No thread waits for the tracer from then on. */
void arena_close(struct arena *arena);

uint64_t block_end(struct block_place place);
/* The offset in the file that GS points at. */
uint64_t block_base(struct block_place place);

/* The lowest free block of a class, or else where a new one would lie. */
struct block_place arena_next(const struct arena *arena, unsigned size_class);
/* Takes what arena_next() gave, and empties it. False when the file cannot hold it. */
bool arena_take(struct arena *arena, struct block_place place);
void arena_give_back(struct arena *arena, struct block_place place);
/* Valid until the next arena_take(). */
struct count_block *arena_block(const struct arena *arena, struct block_place place);
/* How many of its slots were handed out. */
size_t arena_slots_used(const struct arena *arena, struct block_place place);
/* Into an empty, larger block. Every offset stays valid, since the thread may hold one. */
void arena_copy(const struct arena *arena, struct block_place from, struct block_place to);
