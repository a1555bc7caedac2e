/* Emulation reads memory some time after the sample, and extrapolates from a few traces. These
 * check what it found against what else the recording knows. */
#pragma once

#include "analysis/causes/hotspots.h"

/* Takes from each hotspot the probes and the lines that tell of sharing with a thread that was not
 * running at the time. */
void hotspots_drop_lone_sharing(struct attribution *attribution);

/* The bytes that a hotspot's missing accesses range over, and the run that showed it. 0 when each
 * estimate is more than the process ever had resident, or too little to miss a cache. */
uint64_t hotspot_working_set(const struct store *store, const struct hotspot *hotspot, run_id *run);

/* "42% of the time", or NULL when a branch ran or missed too seldom. The caller frees it. */
char *misprediction_rate(double misses, double runs, bool is_indirect);
