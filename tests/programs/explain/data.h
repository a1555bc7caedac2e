/* Data for the programs of this folder. */
#pragma once

#include "workloads/truth.h"

#include <string.h>

static volatile double sink;

static inline uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 29) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

static inline void *touched(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    /* Or compilers make it a calloc, which leaves the page faults to the loop. */
    __asm__ volatile("" : "+r"(block));
    memset(block, 0, bytes);
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}
