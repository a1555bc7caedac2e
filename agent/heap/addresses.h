/* The addresses of the sampled blocks that the program holds. It takes no lock, which is easy
 * because only the thread that has a block adds or takes its address. */
#pragma once

#include "mapped_array.h"

enum {
    ADDRESS_FILTER_SIZE = 1 << 16
};

extern struct mapped_array sampled_addresses;
/* How many addresses share each place. A count that reaches UINT8_MAX stays there. */
extern _Atomic uint8_t address_filter[ADDRESS_FILTER_SIZE] __attribute__((visibility("hidden")));

/* Blocks that are neighbours share a cache line of the filter. */
static inline _Atomic uint8_t *address_count(uintptr_t address)
{
    return &address_filter[((address >> 4) + (address >> 14)) % ADDRESS_FILTER_SIZE];
}

/* All that most calls of free() pay. */
static inline bool addresses_may_hold(const void *block)
{
    return atomic_load_explicit(address_count((uintptr_t)block), memory_order_relaxed);
}

/* With an interval of 1 every address counts as held, and none is kept. */
bool addresses_prepare(uint64_t interval);
/* False when there is no room. */
bool addresses_add(uintptr_t address);
/* Removes it. False when it was not there. */
bool addresses_take(uintptr_t address);
