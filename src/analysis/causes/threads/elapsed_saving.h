/* Turns time that a hotspot's threads would save into time that the whole run would. */
#pragma once

#include "analysis/causes/hotspots.h"

/* As a share of the elapsed time, if those parts of its CPU time and of its waiting went away. */
struct saving hotspot_elapsed_saving(struct attribution *attribution, const struct hotspot *hotspot,
                                     struct saving of_cpu, struct saving of_wait);
