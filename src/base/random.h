/* A small seedable generator, for sampling times and for property tests. */
#pragma once

#include "base/clock.h"
#include "base/hash.h"

#include <unistd.h>

struct random {
    uint64_t state;
};

static inline struct random random_fresh(void)
{
    return (struct random){hash_mix(clock_now(), (uint64_t)getpid())};
}

static inline uint64_t random_next(struct random *random)
{
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    return hash_mix(hash_mix(0, random->state), 0);
}

/* In [0, limit). */
static inline uint64_t random_below(struct random *random, uint64_t limit)
{
    return random_next(random) % limit;
}

/* In [0, 1). */
static inline double random_fraction(struct random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}
