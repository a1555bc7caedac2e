/* Sends the calling thread's registers and stack bytes to the recorder, which unwinds them. */
#pragma once

#include "channel.h"

/* Writes a record of `size` bytes of fields, a multiple of 8, with the stack as its tail. */
void capture_stack(enum agent_record_type type, const void *fields, size_t size, uint64_t now);

/* The time up to which a lock's captures are spent. It starts at 0. */
typedef _Atomic uint64_t capture_budget;

/* Whether to capture a stack for this much waiting. All are captured while they are rare. Beyond
 * 2,000 a second for a lock, or 10,000 for the process, they are chosen in proportion to their
 * weight, which is raised to make up for the rest, so sums by stack stay unbiased. */
bool capture_is_due(capture_budget *lock, uint64_t *weight_ns, uint64_t now);
