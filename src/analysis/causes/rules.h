/* Decides why a hotspot is slow: from its evidence to the share of its time that each cause has,
 * and to one main cause. A probe is a short emulation of the program from one sample onward. */
#pragma once

#include "analysis/causes/hotspots.h"

enum {
    FEWEST_PROBES = 4 /* with fewer, no cause is named from them */
};

#define NOTABLE 0.15 /* of a hotspot's time */

struct assessment {
    double user[CAUSE_COUNT];   /* of its CPU time outside the kernel; they add up to 1 */
    double shares[CAUSE_COUNT]; /* of its effect on the elapsed time; so do these */
    enum cause cause;
    enum basis basis; /* of `user` */
    size_t probes;    /* those with a weight above 0 */
    double ipc;       /* 0: not known */
    bool ipc_is_measured;
    /* The shares of its samples that lie just after a cache miss, and just after a branch on loaded
     * data. NAN when too few show it. */
    double after_miss, after_data_branch;
    /* Code that rewrites the data that it tests misleads the emulator about its branches. They are
     * then judged by where the samples lie; or, if that says nothing, left in doubt. */
    bool branches_by_position, doubts_branches;
};

/* `typical` may be NULL. It stands in for the `user` of a hotspot with too few probes. */
struct assessment hotspot_assess(const struct hotspot *hotspot, const double *typical);
/* Pools the probes of all hotspots that have too few of their own, which gives their typical
 * causes. False when even together they are too few. */
bool hotspots_find_typical(const struct attribution *attribution, double typical[CAUSE_COUNT]);

/* How much a probe is believed. Later ones know more; 0 is for one that is ignored. */
double probe_weight(const struct probe *probe);
double probe_cycles(const struct probe *probe);
