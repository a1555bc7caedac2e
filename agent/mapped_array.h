/* An array in a mapping of its own, whose unused end can be given back at any moment. The agent's
 * arrays are large and mostly untouched, but still count against a limit on address space. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mapped_array {
    size_t item_size;
    uint32_t most; /* items, where nothing limits them */
    char *items;
    _Atomic uint32_t usable, reached;
    _Atomic size_t mapped;
};

/* Maps as much as suits a program that may use `limit` bytes: from a file, or with a descriptor of
 * -1 private memory. */
bool mapped_array_map(struct mapped_array *array, uint64_t limit, int descriptor, size_t offset);
/* Gives back what a lower limit leaves no room for, except the items that were reached. */
void mapped_array_fit(struct mapped_array *array, uint64_t limit);
/* Whether an item may be used. If so it stays mapped. */
bool mapped_array_reach(struct mapped_array *array, uint32_t index);

static inline void *mapped_array_at(const struct mapped_array *array, uint32_t index)
{
    return array->items + index * array->item_size;
}
