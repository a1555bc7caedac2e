/* The timeouts of calls that would start to count again if they were made again. */
#pragma once

#include "source/stop/calls/interruptible.h"

/* In nanoseconds from the start of the call, or 0 when it has none or none is known. */
uint64_t timeout_length(const struct interrupted_call *interrupted);
/* Whether it counts from the last byte that was moved, as for a write to a local socket. */
bool timeout_restarts_on_progress(const struct interrupted_call *interrupted);
/* What the call returns once that has passed. */
int64_t timeout_result(const struct interrupted_call *interrupted);

/* For a thread that has just woken from a call in which it waited for `waited_ns`. AIO and io_uring
 * end at a timeout just as they do at a stop, and would be made to wait again. So if their timeout
 * is due, this gives the thread time to leave the call. */
void timeout_let_pass(struct tracee tracee, const struct call *call, uint64_t waited_ns);
