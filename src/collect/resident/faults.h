/* The perf event that samples page faults. */
#pragma once

#include "source/source.h"

/* `program` is the one to be launched, or NULL. Where the agent can enter that, the samples serve
 * only some of its children, and are fewer. */
struct extra_event fault_event_for(const char *program);
