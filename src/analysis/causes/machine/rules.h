/* Decides why a hotspot is slow: from its evidence to the share of its time that each cause has,
 * to one main cause, and to what each remedy would save. A probe is a short emulation of the
 * program from one sample onward. */
#pragma once

#include "analysis/causes/machine/fit.h"

#define NOTABLE 0.15 /* of a hotspot's time */

struct assessment {
    double user[CAUSE_COUNT];   /* of its CPU time outside the kernel; they add up to 1 */
    double shares[CAUSE_COUNT]; /* of its effect on the elapsed time; so do these */
    double low[CAUSE_COUNT], high[CAUSE_COUNT]; /* nine draws in ten have `shares` between them */
    enum cause cause;
    enum basis basis; /* of `user` */
    /* Parts of its CPU time: by each remedy, and by sharing no lines. */
    struct saving savings[REMEDY_COUNT], unshared;
    size_t probes; /* those with a weight above 0 */
    double ipc;    /* 0: not known */
    bool ipc_is_measured;
    /* The shares of its samples that lie just after a cache miss, and just after a hard branch. NAN
     * when too few show it. */
    double after_miss, after_data_branch;
    /* Code that rewrites the data that it tests misleads the emulator about its branches. They are
     * then judged by where the samples lie. */
    bool branches_by_position;
};

/* `typical` may be NULL. It stands in for the `user` of a hotspot with too few probes. */
struct assessment hotspot_assess(const struct hotspot *hotspot, const double *typical);
