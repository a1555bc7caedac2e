/* Clocks and spin loops for programs that measure what a profile of them must say. */
#ifndef TRUTH_H
#define TRUTH_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MS UINT64_C(1000000)

/* A function that keeps its own frame and name at every optimisation level. */
#ifdef __clang__
#define REAL __attribute__((noinline, disable_tail_calls))
#else
#define REAL __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define INLINED static inline __attribute__((always_inline))

/* Macros, so that the time stays in the function that uses them. */
#define SPIN(rounds)                                                                               \
    for (long spin_ = 0; spin_ < (rounds); spin_++)                                                \
    __asm__ volatile("")
#define BURN_CPU(ns)                                                                               \
    for (uint64_t end_ = cpu_ns() + (ns); cpu_ns() < end_;)                                        \
    SPIN(100000)
#define BURN_UNTIL(deadline)                                                                       \
    while (wall_ns() < (deadline))                                                                 \
    SPIN(1000)

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000 * MS + (uint64_t)now.tv_nsec;
}

static inline uint64_t cpu_ns(void)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}
static inline uint64_t wall_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static inline long argument(int argc, char **argv, int index, long fallback)
{
    return index < argc ? strtol(argv[index], NULL, 10) : fallback;
}

static inline void truth(const char *name, double value)
{
    printf("truth %s %.1f\n", name, value);
}

#endif
