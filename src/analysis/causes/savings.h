/* From "this part of a hotspot's time goes away" to a cut in the run's elapsed time. The two differ
 * wherever threads or processes work side by side. */
#pragma once

#include "analysis/causes/hotspots.h"

/* A share from 0 to 1, with its interval. */
struct saving {
    double share, low, high;
};

/* The share of the elapsed time that goes when `part` of the hotspot's CPU time does. */
struct saving hotspot_saving(struct attribution *attribution, const struct hotspot *hotspot,
                             struct saving part);
/* An upper bound on what any edit saves that removes no more than `part` of the hotspot's time,
 * running and waiting. */
double hotspot_most_saving(struct attribution *attribution, const struct hotspot *hotspot,
                           double part);
