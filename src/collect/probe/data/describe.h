/* Names the variables, arrays and fields that a function's saved traces accessed. */
#pragma once

#include "collect/probe/probed_process.h"

/* Adds the rows of layouts and shared lines, and notes an unoptimised build. This reads debug
 * information, so it is for hot functions, and is seldom called. */
void probed_function_describe(const struct probed_function *probed, struct collector_host *host);
