#include "collect/memory/heap.h"

#include <unistd.h>

/* An allocator that the agent does not know of may hand out the start of a mapping as a block. */
static uint64_t key_of(uint64_t address, bool is_mapping)
{
    return address << 1 | is_mapping;
}

static uint64_t block_key(const struct heap_block *block)
{
    return key_of(block->address, block->kind == HEAP_MAPPING);
}

static void log_passage(struct process_heap *heap, const struct heap_block *block,
                        enum block_passage passage)
{
    uint64_t lifetime_ns = heap->now - LESSER(heap->now, block->born);
    if (!block->is_inherited)
        change_log_add(&heap->log, heap->host->store,
                       (struct heap_change){
                           .time_ns = host_time(heap->host, heap->now),
                           .size = block->size,
                           .interval = block->interval,
                           .thread = block->thread,
                           .stack = block->stack,
                           .kind = block->kind,
                           .lifetime_bits = passage == BLOCK_FREED
                                                ? 64 - (uint32_t)__builtin_clzll(lifetime_ns | 1)
                                                : 0,
                           .allocated = passage == BLOCK_ALLOCATED,
                           .freed = passage == BLOCK_FREED,
                           .abandoned = passage == BLOCK_ABANDONED,
                           .carried_in = passage == BLOCK_CARRIED_IN,
                           .carried_out = passage == BLOCK_CARRIED_OUT,
                       });
}

/* The kernel refuses to map or unmap from anywhere else. */
static bool starts_page(uint64_t address)
{
    return address % (uint64_t)getpagesize() == 0;
}

static uint64_t end_of_pages(uint64_t start, uint64_t size)
{
    uint64_t page = (uint64_t)getpagesize();
    return start + ((size + page - 1) & -page);
}

static void add_range(struct process_heap *heap, struct mapped_range range)
{
    range_map_insert(&heap->ranges, &range, sizeof range);
}

static void insert(struct process_heap *heap, struct heap_block block)
{
    vector_push(&heap->blocks, block);
    map_insert(&heap->index, block_key(&block))->value = heap->blocks.count;
    if (block.kind == HEAP_MAPPING)
        add_range(heap, (struct mapped_range){block.address,
                                              .end = end_of_pages(block.address, block.size)});
}

const struct heap_block *heap_find(const struct process_heap *heap, uint64_t address,
                                   bool is_mapping)
{
    size_t place = map_value(&heap->index, key_of(address, is_mapping));
    return place ? &heap->blocks.items[place - 1] : NULL;
}

void heap_remove(struct process_heap *heap, const struct heap_block *block,
                 enum block_passage passage)
{
    log_passage(heap, block, passage);
    if (block->kind == HEAP_MAPPING)
        range_map_remove(&heap->ranges, block->address);
    size_t index = (size_t)(block - heap->blocks.items);
    map_insert(&heap->index, block_key(vector_last(&heap->blocks)))->value = index + 1;
    map_remove(&heap->index, block_key(block));
    heap->blocks.items[index] = heap->blocks.items[--heap->blocks.count];
}

static void keep_piece(struct process_heap *heap, struct heap_block whole, uint64_t start,
                       uint64_t end)
{
    if (start >= end)
        return;
    whole.address = start;
    whole.size = end - start;
    insert(heap, whole);
    log_passage(heap, &whole, BLOCK_CARRIED_IN);
}

/* Takes the addresses from `start` to `end` out of a range that overlaps them. */
static void cut_range(struct process_heap *heap, struct mapped_range range, uint64_t start,
                      uint64_t end)
{
    if (range.is_reserved) {
        range_map_remove(&heap->ranges, range.start);
        if (range.start < start)
            add_range(heap, (struct mapped_range){range.start, start, true});
        if (end < range.end)
            add_range(heap, (struct mapped_range){end, range.end, true});
        return;
    }
    const struct heap_block *block = heap_find(heap, range.start, true), whole = *block;
    heap_remove(heap, block,
                start <= range.start && end >= range.end ? BLOCK_FREED : BLOCK_CARRIED_OUT);
    keep_piece(heap, whole, range.start, start);
    keep_piece(heap, whole, end, whole.address + whole.size);
}

/* The highest range that overlaps the addresses. */
static bool find_overlap(const struct process_heap *heap, uint64_t start, uint64_t end,
                         struct mapped_range *range)
{
    const struct mapped_range *highest = range_map_before(&heap->ranges, end);
    if (start >= end || !highest || highest->end <= start)
        return false;
    *range = *highest;
    return true;
}

const struct heap_block *heap_mapping_at(const struct process_heap *heap, uint64_t address)
{
    struct mapped_range range;
    return find_overlap(heap, address, address + 1, &range) ? heap_find(heap, range.start, true)
                                                            : NULL;
}

void heap_unmap(struct process_heap *heap, uint64_t start, uint64_t size)
{
    if (!starts_page(start))
        return;
    uint64_t end = end_of_pages(start, size);
    for (struct mapped_range range; find_overlap(heap, start, end, &range);)
        cut_range(heap, range, start, end);
}

void heap_reserve(struct process_heap *heap, uint64_t start, uint64_t size)
{
    if (!starts_page(start))
        return;
    heap_unmap(heap, start, size);
    add_range(heap, (struct mapped_range){start, end_of_pages(start, size), true});
}

void heap_add(struct process_heap *heap, struct heap_block block, enum block_passage passage)
{
    if (block.kind == HEAP_MAPPING && !starts_page(block.address))
        return;
    const struct heap_block *stale = heap_find(heap, block.address, false);
    if (block.kind == HEAP_MAPPING)
        heap_unmap(heap, block.address, block.size);
    else if (stale)
        heap_remove(heap, stale, BLOCK_CARRIED_OUT);
    insert(heap, block);
    log_passage(heap, &block, passage);
}

void heap_open_reserved(struct process_heap *heap, struct heap_block mapping)
{
    uint64_t start = mapping.address, end = end_of_pages(start, mapping.size);
    for (struct mapped_range range; find_overlap(heap, start, end, &range); end = range.start) {
        mapping.address = GREATER(start, range.start);
        mapping.size = LESSER(end, range.end) - mapping.address;
        if (range.is_reserved)
            heap_add(heap, mapping, BLOCK_ALLOCATED);
    }
}

void heap_inherit(struct process_heap *heap)
{
    const struct process_heap *parent = TAKE(heap->parent);
    if (!parent)
        return;
    vector_for_each (block, &parent->blocks)
        if (block->born < heap->forked_at) {
            insert(heap, *block);
            vector_last(&heap->blocks)->is_inherited = true;
        }
    range_map_for_each (struct mapped_range, range, &parent->ranges)
        if (range->is_reserved)
            add_range(heap, *range);
}

void heap_free(struct process_heap *heap)
{
    vector_free(&heap->blocks);
    map_free(&heap->index);
    range_map_free(&heap->ranges);
    vector_free(&heap->log.changes);
    free(heap);
}

const struct heap_blocks *live_heaps_blocks(struct live_heaps *heaps, uint32_t pid)
{
    struct process_heap *heap = map_pointer(&heaps->by_pid, pid);
    if (!heap || !heap->sees_allocator)
        return NULL;
    heap_inherit(heap);
    return &heap->blocks;
}
