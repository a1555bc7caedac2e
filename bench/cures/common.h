/* What the C and C++ programs of this folder share. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

static inline uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 29) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

/* Keeps the compiler from knowing a size, and from doing one round for all. */
static inline size_t hidden(size_t value)
{
    __asm__ volatile("" : "+r"(value) : : "memory");
    return value;
}
