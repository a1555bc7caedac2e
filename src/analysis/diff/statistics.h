/* Means over runs, and the interval of the ratio of two. */
#pragma once

#include "query/amount.h"

#include <stddef.h>

struct estimate {
    double mean;
    double variance; /* of one run's amount; NAN when nothing tells it */
    size_t runs;     /* with one, `variance` is only that of sampling */
    double drift;    /* the part of `variance` that more runs do not average out */
};

/* Each amount is one run's. */
struct estimate estimate_of(const struct amount *amounts, size_t runs);

/* The distance from 0 that Student's t exceeds with a chance of `tail`. `freedom` may be
 * INFINITY. */
double student_bound(double tail, double freedom);

struct contrast {
    struct share change; /* in percent; `high` may be INFINITY */
    double chance;       /* of so large a difference from noise alone; NAN when not known */
};

/* Welch's test, and Fieller's interval, which misses the truth with the chance `risk`. The interval
 * leaves 0 out exactly when `chance` is below `risk`. */
struct contrast contrast_of(struct estimate base, struct estimate new, double risk);

/* Runs differ by factors, so a large amount that varies much can hide even its own disappearance
 * from contrast_of(). This is the same test on logarithms, and asks for a factor above 2. It needs
 * samples, and two runs a side. */
bool differs_manyfold(struct amount *const amounts[2], const struct estimate estimates[2],
                      double risk, struct share *change);
