/* Fits the model of the machine to what was measured of some code. Its speed, the places of its
 * samples and its counters weigh the parameter sets. Each draw then takes one set by that weight,
 * and resamples the probes, so the draws spread as far as the answer is in doubt. */
#pragma once

#include "analysis/causes/hotspots.h"
#include "analysis/causes/machine/parameters.h"

enum {
    DRAWS = 100,
    FEWEST_PROBES = 3, /* with fewer, nothing is drawn from them */
};

/* Shares of the CPU time outside the kernel. */
struct draw {
    double shares[CAUSE_COUNT];
    double savings[REMEDY_COUNT];
};

struct fit {
    size_t probes;   /* those that are believed */
    double ipc;      /* 0: not known */
    bool is_counted; /* the hardware counted its cycles and instructions */
    bool is_weighed; /* by anything that was measured */
    /* The shares of its samples that lie just after a cache miss, and just after a hard branch. NAN
     * when too few show it. */
    double after_miss, after_branch;
    struct draw draws[DRAWS]; /* all 0 without probes or counters */
};

/* `counted` is by enum ratio_kind, and may be NULL. The same evidence gives the same draws. */
void fit_model(struct fit *fit, const struct probe *const *probes, size_t count,
               const struct ratio_amounts *counted);
