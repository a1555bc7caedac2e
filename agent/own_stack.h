/* How much of the running stack is sure to be readable, found without asking the kernel. */
#pragma once

#include <stdint.h>

/* The end of the memory that can be read upward from `pointer`, which is the stack pointer of a
 * function in the agent. */
uintptr_t own_stack_end(uintptr_t pointer);
/* Call this first, once. */
void own_stack_prepare(void);
