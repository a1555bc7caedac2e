#include "collect/agent/stack.h"

#include "arch/calling.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "elf/symbols.h"

static struct cursor code_at(void *elf, uint64_t address)
{
    return elf_bytes_at(elf, address);
}

/* A function that ends by calling the agent, as by unlocking, jumps there and leaves no frame. Its
 * caller's call names it. */
static stack_id restore_tail_caller(const struct collector_host *host, uint32_t pid, stack_id stack)
{
    struct store *store = host->store;
    struct location call = *location_at(store, stack_at(store, stack)->location);
    struct elf_module *elf = call.is_call ? modules_elf(host->modules, call.module) : NULL;
    if (!elf)
        return stack;
    uint64_t bias, callee = direct_callee_before(&(struct code_view){AGENT_MACHINE, code_at, elf},
                                                 call.address + 1);
    struct elf_symbol function;
    if (!callee || !elf_function_at(elf, callee, &function) || function.range.start != callee ||
        !function.name || text_ends_with(function.name, "@plt") ||
        !host_module_bias(host, pid, call.module, &bias))
        return stack;
    return stack_push(store, stack, host_location(host, pid, callee + bias, false));
}

stack_id agent_stack_unwind(const struct collector_host *host, const struct agent_message *message)
{
    static const unsigned numbers[] = AGENT_REGISTER_NUMBERS;
    struct cursor tail = message->tail;
    struct agent_stack saved;
    memcpy(&saved, cursor_bytes(&tail, sizeof saved), sizeof saved);
    struct thread_state state = {.registers.machine = AGENT_MACHINE};
    for (size_t i = 0; i < LENGTH(numbers); i++)
        registers_set(&state.registers, numbers[i], saved.registers[i]);
    state.stacks[0] =
        (struct memory_copy){registers_sp(&state.registers), cursor_left(&tail), tail.at};

    const struct store *store = host->store;
    stack_id stack = host_stack(host, message->pid, &state);
    for (; stack_at(store, stack)->caller; stack = stack_at(store, stack)->caller) {
        module_id module = location_at(store, stack_at(store, stack)->location)->module;
        if (strcmp(path_base(text_at(store, module_at(store, module)->path)), AGENT_LIBRARY) != 0)
            return restore_tail_caller(host, message->pid, stack);
    }
    return stack;
}
