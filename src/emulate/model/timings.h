/* A trace is timed four times at once, each time with more of its costs. */
#pragma once

#include <stdint.h>

enum {
    TIMING_IDEAL,    /* no mispredictions, and no misses */
    TIMING_BRANCHES, /* mispredictions */
    TIMING_USUAL,    /* both, with memory as it usually is on this machine */
    TIMING_SLOW,     /* both, with memory as it is when others compete for it */
};

/* Cycles in each of the four. */
typedef float timings __attribute__((vector_size(16)));

static inline timings timings_of(float cycles)
{
    return (timings){cycles, cycles, cycles, cycles};
}

static inline timings timings_later(timings a, timings b)
{
    timings later;
    for (unsigned i = 0; i < 4; i++)
        later[i] = a[i] > b[i] ? a[i] : b[i];
    return later;
}
