/* What the code around a habit gains when the habit goes. The instructions between its calls set
 * those up, wait for their results, and keep their values in memory across them. Other loops of the
 * same function gain less. */
#pragma once

#include "analysis/causes/software/habit_groups.h"
#include "analysis/causes/software/stacks/stack_habits.h"

/* Sets each group's `beside_ns`. `habits` and `cpu_ns` are by stack. */
void gains_beside_add(struct habit_groups *groups, const struct store *store,
                      const struct stack_habits *habits, const double *cpu_ns);
