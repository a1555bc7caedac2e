/* From the evidence on a suspect to the share of its time that each cause has, and to one cause. */
#pragma once

#include "analysis/causes/suspects.h"

enum {
    FEWEST_PROBES = 4 /* for a cause */
};

#define NOTABLE 0.15 /* of a suspect's time */

struct assessment {
    double user[CAUSE_COUNT];   /* of its CPU time outside the kernel; they add up to 1 */
    double shares[CAUSE_COUNT]; /* of its effect on the elapsed time; so do these */
    enum cause cause;
    enum basis basis; /* of `user` */
    size_t probes;    /* that counted */
    double ipc;       /* 0: not known */
    bool ipc_is_measured;
    double after_miss, after_data_branch; /* shares of the samples; NAN when too few show it */
    bool branches_by_position; /* the emulator saw later data, so the samples had to tell */
    bool doubts_branches;      /* and they could not */
};

/* `typical` may be NULL. It stands in for the `user` of a suspect with too few probes. */
struct assessment suspect_assess(const struct suspect *suspect, const double *typical);
/* The probes of all such suspects are a fair sample of their time, though of no one's alone. False
 * when even together they are too few. */
bool suspects_find_typical(const struct inquiry *inquiry, double typical[CAUSE_COUNT]);

/* Later probes know more. 0 for one that does not count. */
double probe_weight(const struct probe *probe);
double probe_cycles(const struct probe *probe);
