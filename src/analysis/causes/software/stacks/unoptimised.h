/* Finds code that was compiled without optimisation. */
#pragma once

#include "analysis/causes/software/stacks/habit_reader.h"

/* Gives its stacks HABIT_UNOPTIMISED, whatever they had. Both arrays are by stack. */
void mark_unoptimised(struct habit_reader *reader, struct stack_habits *habits);
