/* Loops that are slow for one reason each. A loop's twin is the same code with that reason taken
 * away: less data, data in order, padding, or larger calls. A loop that only computes has a twin
 * with tiny, regular data, which is no faster. bench/causes.py lists the causes.
 *
 * Usage: PROGRAM CASE slow|twin MILLISECONDS
 * Prints the CPU time of one operation. */
#pragma once

#include "workloads/truth.h"

#include <string.h>

static int is_twin;
static uint64_t budget_ns;
static volatile double sink;

/* Repeats work that does so many operations. */
#define MEASURE(operations, work)                                                                  \
    do {                                                                                           \
        uint64_t start_ = cpu_ns(), rounds_ = 0;                                                   \
        for (; cpu_ns() - start_ < budget_ns; rounds_++)                                           \
            sink = (double)(work);                                                                 \
        truth("picoseconds",                                                                       \
              1e3 * (double)(cpu_ns() - start_) / (double)rounds_ / (double)(operations));         \
    } while (0)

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

struct twin_case {
    const char *name;
    void (*run)(void);
};

#define CASE(name)                                                                                 \
    {                                                                                              \
#name, run_##name                                                                          \
    }

static inline int run_case(int argc, char **argv, const struct twin_case *cases, size_t count)
{
    for (size_t i = 0; argc == 4 && i < count; i++) {
        if (strcmp(argv[1], cases[i].name) != 0)
            continue;
        is_twin = strcmp(argv[2], "twin") == 0;
        budget_ns = (uint64_t)argument(argc, argv, 3, 0) * MS;
        cases[i].run();
        return 0;
    }
    fprintf(stderr, "usage: %s CASE slow|twin MILLISECONDS\n", argv[0]);
    return 2;
}
