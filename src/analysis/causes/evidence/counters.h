/* Gives each hotspot the hardware events that were counted in its own code. */
#pragma once

#include "analysis/causes/hotspots.h"

void hotspots_add_counters(struct attribution *attribution);
