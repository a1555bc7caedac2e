/* Stacks are read in the order of their ids, each from where its caller's reading ended. Most
 * extend the one before them, so only the readings of the other callers are kept. */
#pragma once

#include "analysis/causes/software/stacks/line_habits.h"

struct kept_readings {
    const struct store *store;
    uint32_t *places; /* by stack: an index in `brief`, or 0 */
    struct brief_reading *brief;
    struct VECTOR(struct stack_reading) whole;
};

void kept_readings_open(struct kept_readings *kept, const struct store *store);
void kept_readings_free(struct kept_readings *kept);
/* Turns the reading of the stack before into that of this one's caller. */
void kept_readings_resume(const struct kept_readings *kept, stack_id stack,
                          struct stack_reading *reading);
void kept_readings_keep(struct kept_readings *kept, stack_id stack,
                        const struct stack_reading *reading);
