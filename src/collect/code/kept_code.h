/* Copies the machine code and source of hot functions into a recording, so that it annotates after
 * a rebuild or on another machine. */
#pragma once

#include "process/modules.h"

/* How much was seen of each stack. A zeroed one is empty. */
struct stack_heat {
    stack_id first;
    struct VECTOR(double) by_stack; /* from `first` on */
    struct VECTOR(double) by_location;
    double whole;
};

void stack_heat_add(struct stack_heat *heat, stack_id stack, double amount);
/* Hands the stacks' heat on to their locations, so that the present stacks may be forgotten. */
void stack_heat_settle(struct stack_heat *heat, const struct store *store);
/* Follows that, where the ids of stacks and locations will be given out again. */
void stack_heat_forget(struct stack_heat *heat, const struct live_rows *live);
void stack_heat_free(struct stack_heat *heat);

/* Of the stacks that allocate, only the source is kept. */
enum {
    HEAT_OF_BYTES,
    HEAT_OF_BLOCKS,
    HEAT_OF_LASTING_BYTES,
    HEAP_HEATS
};

/* Every location must have its name. `budget` is in bytes of code, and the hottest few functions
 * may pass it. `heap` has HEAP_HEATS items, or is NULL. */
void keep_hot_code(struct store *store, struct modules *modules, struct stack_heat *heat,
                   struct stack_heat *heap, size_t budget, bool with_source);
