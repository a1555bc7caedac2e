/* Sums of samples, and how far a share of them can be trusted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct amount {
    double weight;   /* in the metric's unit */
    double variance; /* of the weight, from sampling; 0 for what was counted */
    uint64_t count;  /* random observations */
};

/* `weight` was found by `count` observations, or counted when that is 0. */
static inline struct amount amount_of(double weight, uint64_t count)
{
    return (struct amount){weight, count ? weight * weight / (double)count : 0, count};
}

static inline void amount_add(struct amount *sum, struct amount more)
{
    sum->weight += more.weight;
    sum->variance += more.variance;
    sum->count += more.count;
}

/* In percent. `low` and `high` bound a 95% interval. Whatever is not known is NAN. */
struct share {
    double percent, low, high;
};

struct share amount_share(struct amount part, struct amount whole);
