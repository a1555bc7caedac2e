/* How much of each sample is on the critical path. */
#pragma once

#include "analysis/critical/path.h"

/* As critical_path_share_out(), in a tenth of the memory. `parts`, which is by sample and zeroed,
 * gets the part of each that is on the path, and `shares` only the rest. They add up to the elapsed
 * time but for rounding. */
void critical_path_find_parts(const struct critical_path *path, const struct graph *graph,
                              float *parts, struct path_shares *shares);
