/* Copies the machine code and source of hot functions into a recording, so that it annotates after
 * a rebuild or on another machine. */
#pragma once

#include "record/modules.h"

/* How much was seen of each stack, by id. A zeroed one is empty. */
struct stack_heat VECTOR(double);

void stack_heat_add(struct stack_heat *heat, stack_id stack, double amount);

/* Every location must have its name. `budget` is in bytes of code, and the hottest few functions
 * may pass it. */
void keep_hot_code(struct store *store, struct modules *modules, const struct stack_heat *heat,
                   size_t budget, bool with_source);
