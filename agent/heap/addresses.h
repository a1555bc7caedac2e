/* The addresses of the sampled blocks that the program holds. It takes no lock, which is easy
 * because only the thread that has a block adds or takes its address. */
#pragma once

#include "mapped_array.h"

enum {
    FILTER_PLACES = 1 << 16,
    PLACES_IN_WORD = 32,
};

extern struct mapped_array sampled_addresses;
/* A bit for each place that an address has, in the lower half of each word. This is small enough to
 * stay in the cache. */
extern _Atomic uint64_t address_filter[FILTER_PLACES / PLACES_IN_WORD]
    __attribute__((visibility("hidden")));

static inline uint32_t filter_place(uintptr_t address)
{
    return ((address >> 4) + (address >> 14)) % FILTER_PLACES;
}

/* All that most calls of free() pay. */
static inline bool addresses_may_hold(const void *block)
{
    uint32_t place = filter_place((uintptr_t)block);
    uint64_t word =
        atomic_load_explicit(&address_filter[place / PLACES_IN_WORD], memory_order_relaxed);
    return (uint32_t)word >> place % PLACES_IN_WORD & 1;
}

/* With an interval of 1 every address counts as held, and none is kept. */
bool addresses_prepare(uint64_t interval);
/* False when there is no room. */
bool addresses_add(uintptr_t address);
/* Removes it. False when it was not there. */
bool addresses_take(uintptr_t address);
