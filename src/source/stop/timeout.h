/* The timeouts of calls that would start to count again if they were made again. */
#pragma once

#include "source/stop/interruptible.h"

/* In nanoseconds from the start of the call, or 0 when it has none or none is known. */
uint64_t timeout_length(const struct interrupted_call *interrupted);
/* What the call returns once that has passed. */
int64_t timeout_result(const struct interrupted_call *interrupted);
