/* In place of stack_effect.c. No instruction is known, so code without unwind tables ends a stack.
 */
#include "arch/frames/stack_effect.h"

struct control_transfer stack_effect(const struct code_view *code __attribute__((unused)),
                                     uint64_t address,
                                     struct stack_state *state __attribute__((unused)))
{
    return (struct control_transfer){CONTROL_STOP, address, 0};
}
