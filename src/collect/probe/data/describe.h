/* Says in the program's own words what a function's specimens were of. */
#pragma once

#include "collect/probe/subject.h"

/* Adds the rows of layouts and shared lines, and notes an unoptimised build. This reads debug
 * information, so it is for hot functions, and for when their process has ended. */
void region_describe(const struct region *region, struct collector_host *host);
