/* An array in a mapping of its own, whose unused end can be given back at any moment. The agent's
 * arrays are large and mostly untouched, but still count against a limit on address space. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct window {
    size_t item_size;
    uint32_t most; /* items, where nothing limits them */
    char *items;
    _Atomic uint32_t usable, reached;
    _Atomic size_t mapped;
};

/* Maps as much as suits a program that may use `limit` bytes: from a file, or with a descriptor of
 * -1 private memory. */
bool window_map(struct window *window, uint64_t limit, int descriptor, size_t offset);
/* Gives back what a lower limit leaves no room for, except the items that were reached. */
void window_fit(struct window *window, uint64_t limit);
/* Whether an item may be used. If so it stays mapped. */
bool window_reach(struct window *window, uint32_t index);

static inline void *window_at(const struct window *window, uint32_t index)
{
    return window->items + index * window->item_size;
}
