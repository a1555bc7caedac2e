/* Follows each loaded value of a trace to what is done with it. */
#pragma once

#include "emulate/model/trace.h"

/* After caches_place(). Sets the use of each access, the used bytes of each line, the branches that
 * test data, and PATTERN_DEPENDENT. Returns whether the function stores where its branches read. */
bool flow_follow(struct trace *trace);
