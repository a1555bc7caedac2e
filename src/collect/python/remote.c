#include "collect/python/remote.h"

#include "base/search.h"
#include "process/remote_read.h"

#include <string.h>

enum {
    BLOCK = 512, /* copying so much costs less than finding its page */
    KEPT_WALKS = 3,
    PARTS_A_CALL = 256,
};

/* Copies some of the blocks from `first` on, and drops the one that ends the copying. Returns the
 * first that is left to do. */
static size_t copy_blocks(struct remote_memory *memory, size_t first)
{
    struct remote_block *blocks = memory->blocks.items;
    struct iovec parts[PARTS_A_CALL];
    size_t count = 0, end = first;
    for (; end < memory->blocks.count && count < PARTS_A_CALL; end++) {
        if (end == first || blocks[end].address != blocks[end - 1].address + BLOCK)
            parts[count++] = (struct iovec){(void *)(uintptr_t)blocks[end].address, 0};
        parts[count - 1].iov_len += BLOCK;
        blocks[end].offset = end * BLOCK;
    }
    size_t copied = thread_read_parts(memory->tid, parts, count, memory->bytes.data + first * BLOCK,
                                      (end - first) * BLOCK);
    size_t next = first + copied / BLOCK;
    if (next < end)
        memmove(blocks + next, blocks + next + 1, (--memory->blocks.count - next) * sizeof *blocks);
    return next;
}

void remote_memory_begin(struct remote_memory *memory, uint32_t tid)
{
    size_t kept = 0;
    vector_for_each (block, &memory->blocks)
        if (tid == memory->tid && block->unused_walks++ < KEPT_WALKS)
            memory->blocks.items[kept++] = *block;
    memory->tid = tid;
    memory->blocks.count = kept;
}

void remote_memory_copy(struct remote_memory *memory)
{
    memory->bytes.size = 0;
    buffer_reserve(&memory->bytes, memory->blocks.count * BLOCK);
    for (size_t next = 0; next < memory->blocks.count;)
        next = copy_blocks(memory, next);
    memory->bytes.size = memory->blocks.count * BLOCK;
}

/* Leaves `latest` where the block is or belongs. */
bool remote_memory_has(struct remote_memory *memory, uint64_t address)
{
    const struct remote_block *blocks = memory->blocks.items;
    size_t count = memory->blocks.count;
    address -= address % BLOCK;
    if (memory->latest >= count || blocks[memory->latest].address != address)
        memory->latest = PARTITION_POINT(i, count, blocks[i].address < address);
    return memory->latest < count && blocks[memory->latest].address == address;
}

static struct remote_block *find_block(struct remote_memory *memory, uint64_t address)
{
    if (remote_memory_has(memory, address))
        return &memory->blocks.items[memory->latest];
    size_t at = memory->latest, count = memory->blocks.count;
    if (thread_read(memory->tid, address, buffer_reserve(&memory->bytes, BLOCK), BLOCK) < BLOCK)
        return NULL;
    vector_push(&memory->blocks, (struct remote_block){0});
    struct remote_block *block = &memory->blocks.items[at];
    memmove(block + 1, block, (count - at) * sizeof *block);
    *block = (struct remote_block){address, .offset = memory->bytes.size};
    memory->bytes.size += BLOCK;
    return block;
}

bool remote_memory_read(struct remote_memory *memory, uint64_t address, void *bytes, size_t size)
{
    for (uint8_t *to = bytes; size;) {
        size_t skipped = address % BLOCK, part = LESSER(size, BLOCK - skipped);
        struct remote_block *block = find_block(memory, address - skipped);
        if (!block)
            return false;
        block->unused_walks = 0;
        to = mempcpy(to, memory->bytes.data + block->offset + skipped, part);
        address += part;
        size -= part;
    }
    return true;
}

void remote_memory_free(struct remote_memory *memory)
{
    vector_free(&memory->blocks);
    buffer_free(&memory->bytes);
}
