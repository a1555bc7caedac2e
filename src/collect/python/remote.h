/* A copy of parts of another process's memory.
 *
 * A walk reads many small objects, and a system call for each would hold the thread for too long.
 * The next walk mostly wants the same places, so it begins by copying them all in one call. What is
 * missing is fetched when it is read. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

struct remote_block {
    uint64_t address;
    size_t offset;         /* of its copy in `bytes` */
    unsigned unused_walks; /* in a row */
};

/* A zeroed one is ready. */
struct remote_memory {
    uint32_t tid;
    struct VECTOR(struct remote_block) blocks; /* by address */
    struct buffer bytes;
    size_t latest; /* the block that was read last */
};

/* Before each walk. Drops what the last few have not read. */
void remote_memory_begin(struct remote_memory *memory, uint32_t tid);
/* Copies the rest anew. */
void remote_memory_copy(struct remote_memory *memory);
bool remote_memory_has(struct remote_memory *memory, uint64_t address);
bool remote_memory_read(struct remote_memory *memory, uint64_t address, void *bytes, size_t size);
void remote_memory_free(struct remote_memory *memory);
