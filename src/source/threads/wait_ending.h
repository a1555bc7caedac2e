/* What a blocked thread's system call says about how its wait can end: by a timeout, or by the
 * doing of one particular thread. */
#pragma once

#include "process/events/event.h"
#include "source/threads/watch.h"

/* Sets `awaited`, `timeout_ns` and `deadline`. */
void wait_ending_find(struct wait_ending *ending, const struct watch *watch,
                      const struct call *call);
