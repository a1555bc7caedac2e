/* Numbered things, by the time at which each is due. */
#pragma once

#include "base/vector.h"

struct due {
    double at;
    uint32_t id;
};

/* A binary heap, the earliest first. */
struct due_heap VECTOR(struct due);

static inline void due_push(struct due_heap *heap, double at, uint32_t id)
{
    vector_push(heap, (struct due){0});
    size_t index = heap->count - 1;
    for (; index && heap->items[(index - 1) / 2].at > at; index = (index - 1) / 2)
        heap->items[index] = heap->items[(index - 1) / 2];
    heap->items[index] = (struct due){at, id};
}

static inline uint32_t due_pop(struct due_heap *heap)
{
    uint32_t id = heap->items[0].id;
    struct due moved = heap->items[--heap->count];
    size_t index = 0;
    for (size_t child; (child = 2 * index + 1) < heap->count; index = child) {
        child += child + 1 < heap->count && heap->items[child + 1].at < heap->items[child].at;
        if (heap->items[child].at >= moved.at)
            break;
        heap->items[index] = heap->items[child];
    }
    heap->items[index] = moved;
    return id;
}
