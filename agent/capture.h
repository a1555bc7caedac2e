/* Sends the calling thread's registers and stack bytes to the recorder, which unwinds them. */
#pragma once

#include "channel.h"

/* Writes a record of `size` bytes of fields, a multiple of 8, with the stack as its tail. With a
 * time, the stack is cut to what one record holds; with CAPTURE_WHOLE it is not, and the record is
 * stamped after the copy. Returns the bytes of stack, or 0 when the record was lost. */
#define CAPTURE_WHOLE 0
size_t capture_stack(enum agent_record_type type, const void *fields, size_t size, uint64_t now);

/* The time up to which some kind of capture is spent. It starts at 0. */
typedef _Atomic uint64_t capture_budget;

void capture_spend(capture_budget *budget, uint64_t now, uint64_t period_ns);
/* How many times `doubling_ns` the budget is overdrawn. */
uint64_t capture_doublings(const capture_budget *budget, uint64_t now, uint64_t doubling_ns);

/* Whether to capture a stack for this much waiting. All are captured while they are rare. Beyond
 * 2,000 a second for a lock, or 10,000 for the process, they are chosen in proportion to their
 * weight, which is raised to make up for the rest, so sums by stack stay unbiased. */
bool capture_is_due(capture_budget *lock, uint64_t *weight_ns, uint64_t now);
