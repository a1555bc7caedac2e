/* The steps of schedule_build() that infer what the recording does not show. */
#pragma once

#include "analysis/whatif/schedule.h"

enum {
    SAMPLES_OF_A_CHANGE = 3 /* so many in a row show that a thread has turned to another activity */
};

/* For each stack, a hash of the program's innermost run of functions. So stacks that differ only in
 * lines, or in library code, are one activity. The caller frees it. */
uint64_t *stack_activities(const struct store *store);

/* These need the samples and the segments. */
void infer_precedences(struct schedule *schedule);
void infer_pools(struct schedule *schedule);
